#include "ui/window/device_box.h"

#include <QProcess>

#include "profiler/process.h"
#include "ui/document/document.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

// The items after these two each have a provider's name as their data.
constexpr int ourDevice = 0;
constexpr int onnxRuntimeDevice = 1;

void showDevice(QComboBox& box, const Running& running) {
  int item = running.backend == "onnxruntime" ? onnxRuntimeDevice : ourDevice;
  if (item == onnxRuntimeDevice && !running.providers.empty()) {
    const QString provider = QString::fromStdString(running.providers[0]).section(':', 0, 0);
    item = std::max(item, box.findData(provider, Qt::UserRole, Qt::MatchFixedString));
  }
  box.setCurrentIndex(item);
}

void chooseDevice(Document& document, const QComboBox& box, int item) {
  Recipe recipe = document.recipe();
  recipe.running.backend = item == ourDevice ? "cpu" : "onnxruntime";
  recipe.running.providers.clear();
  if (item > onnxRuntimeDevice) recipe.running.providers = {box.itemData(item).toString().toStdString()};
  document.setRecipe(recipe, "changing the device");
}

/// A worker tells, so that the window itself never loads the library.
void offerProviders(QComboBox* box, const Document& document) {
  auto* worker = new QProcess(box);
  QObject::connect(worker, &QProcess::finished, box, [box, worker, &document] {
    const QStringList providers = QString::fromUtf8(worker->readAllStandardOutput()).split('\n', Qt::SkipEmptyParts);
    for (const QString& provider : providers) {
      // Azure's only calls web services.
      if (provider != "CPU" && provider != "Azure") box->addItem("ONNX Runtime: " + provider, provider);
    }
    showDevice(*box, document.recipe().running);
  });
  // Closing the window ends the process, which must then report to nobody.
  QObject::connect(box, &QObject::destroyed, worker, [worker] {
    worker->disconnect();
    worker->kill();
    worker->waitForFinished();
  });
  worker->start(fromPath(programBesideThis("fusescope-worker")), {"--providers"});
}

}  // namespace

QComboBox* makeDeviceBox(Document& document) {
  QComboBox* box = makeChoiceBox("Device");
  box->setToolTip("The device: our own code on the CPU, or the graph that would be exported on ONNX Runtime");
  box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  box->setMinimumWidth(80);  // it gives way where the tool bar is full
  box->addItems({"CPU", "ONNX Runtime"});
  QObject::connect(box, &QComboBox::activated, &document,
                   [box, &document](int item) { chooseDevice(document, *box, item); });
  QObject::connect(&document, &Document::recipeChanged, box,
                   [box, &document] { showDevice(*box, document.recipe().running); });
  QObject::connect(
      &document, &Document::opened, box, [box, &document] { offerProviders(box, document); }, Qt::SingleShotConnection);
  return box;
}

}  // namespace fusescope::ui
