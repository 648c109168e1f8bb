#pragma once

#include <QStringList>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

class QWidget;

// These return at once, and call `chosen` later, unless the user cancels. They start in the folder that was used last.

namespace fusescope::ui {

using FileChosen = std::function<void(const std::filesystem::path& file)>;

/// Each filter is like "ONNX model (*.onnx)".
void askWhatToOpen(QWidget* parent, const QString& title, const QString& filter, const FileChosen& chosen);
void askForFolder(QWidget* parent, const QString& title, const FileChosen& chosen);
/// Suggests `name`, with the extension of the filter that is selected.
void askWhereToSave(QWidget* parent, const QString& title, const QString& name, const QStringList& filters,
                    const FileChosen& chosen);

/// The filters for what exportDrawing() writes.
QStringList drawingFilters();

/// Several files, or one folder.
void askForSamples(QWidget* parent, bool isFolder, const std::function<void(std::vector<std::string> sources)>& chosen);

/// With what cannot be in a file's name replaced.
QString fileNameFrom(const QString& text);

}  // namespace fusescope::ui
