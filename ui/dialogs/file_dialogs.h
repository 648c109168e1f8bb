#pragma once

#include <QStringList>
#include <filesystem>
#include <functional>

class QWidget;

// These return at once, and call `chosen` later, unless the user cancels. They start in the folder that was used last.

namespace fusescope::ui {

using FileChosen = std::function<void(const std::filesystem::path& file)>;

/// Each filter is like "ONNX model (*.onnx)".
void askWhatToOpen(QWidget* parent, const QString& title, const QString& filter, const FileChosen& chosen);
/// Suggests `name`, with the extension of the filter that is selected.
void askWhereToSave(QWidget* parent, const QString& title, const QString& name, const QStringList& filters,
                    const FileChosen& chosen);

/// With what cannot be in a file's name replaced.
QString fileNameFrom(const QString& text);

}  // namespace fusescope::ui
