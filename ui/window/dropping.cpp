#include "ui/window/dropping.h"

#include <QFileInfo>
#include <QMimeData>

#include "ui/document/workbench.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// Its first event has a category.
bool looksLikeProfile(const QString& name) {
  QFile file(name);
  return name.endsWith(".json", Qt::CaseInsensitive) && file.open(QIODevice::ReadOnly) &&
         file.read(256).contains("\"cat\"");
}

/// Empty unless the first of the dropped files looks like a model's input.
std::vector<std::string> droppedSamples(const QDropEvent& event) {
  const QFileInfo first(droppedFile(event));
  const QStringList suffixes{"npy", "npz", "png", "jpg", "jpeg", "raw"};
  // A .pb or .bin file is as often a model, and a .json file a Recipe.
  const bool isNamedInput = first.fileName().startsWith("input", Qt::CaseInsensitive) && first.suffix() != "onnx" &&
                            !isWorkspaceFile(first.filesystemFilePath());
  if (!first.isDir() && !isNamedInput && !suffixes.contains(first.suffix(), Qt::CaseInsensitive)) return {};
  std::vector<std::string> sources;
  for (const QUrl& url : event.mimeData()->urls()) sources.push_back(toPath(url.toLocalFile()).string());
  return sources;
}

}  // namespace

QString droppedFile(const QDropEvent& event) { return event.mimeData()->urls().value(0).toLocalFile(); }

void openDropped(Workbench& workbench, const QDropEvent& event) {
  const QString file = droppedFile(event);
  Document& document = workbench.document;
  if (std::vector<std::string> sources = droppedSamples(event); document.isOpen() && !sources.empty()) {
    document.setSamples({std::move(sources)});
  } else if (document.isOpen() && looksLikeProfile(file)) {
    workbench.colouring.importProfile(toPath(file));
  } else if (document.isOpen() && file.endsWith(".json", Qt::CaseInsensitive)) {
    document.openRecipe(toPath(file));
  } else if (document.isOpen() && file.endsWith(".csv", Qt::CaseInsensitive)) {
    workbench.colouring.import(toPath(file));
  } else {
    document.open(toPath(file));
  }
}

}  // namespace fusescope::ui
