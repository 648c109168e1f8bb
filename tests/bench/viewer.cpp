// bench_viewer [--no-dot] [MODEL...]: how quickly large graphs open, draw and move, beside one plain call of `dot`.
// With no models it makes the shapes that are hardest to draw. Each is measured in a process of its own.
#include <onnx/defs/parser.h>

#include <QApplication>
#include <QElapsedTimer>
#include <QProcess>
#include <QTemporaryDir>
#include <cmath>
#include <fstream>
#include <iostream>

#include "model/onnx_file.h"
#include "model/system/files.h"
#include "tests/support/large_graphs.h"
#include "ui/canvas/canvas.h"

namespace fusescope {
namespace {

constexpr int dotPatience = 60'000;

double millisecondsOf(const std::function<void()>& action) {
  QElapsedTimer timer;
  timer.start();
  action();
  return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

/// Not from getrusage, whose figure starts at that of the parent process.
long peakMebibytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  long kibibytes = 0;
  status >> kibibytes;
  return kibibytes / 1024;
}

void paintWhenReady(Canvas& canvas) {
  while (canvas.isBusy()) QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
  canvas.repaint();
}

/// Zooms from 200% out to the whole graph, and pans at every step. The frames' times, sorted.
std::vector<double> flyOver(Canvas& canvas) {
  constexpr int steps = 200;
  const QPointF middle = QRectF(canvas.rect()).center();
  const QRectF bounds = canvas.scene()->bounds();
  const double least = std::min(0.25, Camera::fitting(bounds, canvas.rect()).zoom);
  std::vector<double> frames;
  for (int step = 0; step <= steps; ++step) {
    const auto item = static_cast<ItemId>(canvas.diagram()->items.size() * step / (steps + 1));
    const double zoom = 2 * std::pow(least / 2, std::pow(static_cast<double>(step) / steps, 2));
    const auto frame = [&](const Camera& camera) {
      frames.push_back(millisecondsOf([&] {
        canvas.setCamera(camera);
        QCoreApplication::processEvents();
      }));
    };
    frame(Camera::pinning(canvas.scene()->rectOf(item).center(), middle, zoom));
    frame({zoom, canvas.camera().offset + QPointF(7, -31)});
  }
  std::ranges::sort(frames);
  return frames;
}

void measureViewing(const std::filesystem::path& file) {
  Canvas canvas;
  canvas.resize(1920, 1080);
  canvas.show();
  const double first = millisecondsOf([&] {
    canvas.setDiagram(diagramOf(readModel(file)));
    paintWhenReady(canvas);
  });
  const double expanding = millisecondsOf([&] {
    canvas.expandAll();
    paintWhenReady(canvas);
  });
  const std::vector<double> frames = flyOver(canvas);

  std::cout << formatted("{:>8}{:>8.0f}{:>8.0f}{:>8.1f}{:>8.1f}{:>8}", canvas.diagram()->graph->nodes.size(), first,
                         expanding, frames[frames.size() / 2], frames[frames.size() * 99 / 100], peakMebibytes());
}

void writeSvg(const std::filesystem::path& file, const std::filesystem::path& svg) {
  const DiagramPtr diagram = diagramOf(readModel(file));
  exportPicture({diagram, Folds::allOpen(*diagram)}, svg);
}

/// Every node and edge, with nothing folded or left out.
std::string plainDot(const Graph& graph) {
  std::string dot = "digraph { node [shape=box]\n";
  for (NodeId node = 0; node < std::ssize(graph.nodes); ++node) {
    dot += formatted("{}\n", node);
    for (const ValueId input : graph.nodes[node].inputs) {
      if (input != none && graph.values[input].producer != none)
        dot += formatted("{} -> {}\n", graph.values[input].producer, node);
    }
  }
  for (const ValueId input : graph.inputs) {
    for (const NodeId consumer : graph.values[input].consumers) dot += formatted("input{} -> {}\n", input, consumer);
  }
  return dot + "}\n";
}

/// Its wall time in milliseconds, or why there is none.
std::string timeOf(const QString& program, const QStringList& arguments) {
  QProcess process;
  process.setProcessChannelMode(QProcess::ForwardedChannels);
  bool hasEnded = false;
  const double time = millisecondsOf([&] {
    process.start(program, arguments);
    hasEnded = process.waitForFinished(dotPatience);
  });
  const bool isLate = process.state() == QProcess::Running;
  process.kill();
  process.waitForFinished();
  if (isLate) return "> 60 s";
  return hasEnded && process.exitStatus() == QProcess::NormalExit && process.exitCode() == 0 ? formatted("{:.0f}", time)
                                                                                             : "failed";
}

/// The weights are a hole in a sparse file; the memory column shows whether they were read.
void writeHeavyModel(const std::filesystem::path& file) {
  onnx::ModelProto model;
  const auto status = onnx::OnnxParser::Parse(model, R"(<ir_version: 8, opset_import: ["": 18]>
    g (float[1, 32768] x) => (float[1, 32768] y) <float[32768, 32768] w = ["location": "weights"]> { y = MatMul(x, w) })");
  if (!status.IsOK()) throw internalError("{}", status.ErrorMessage());
  writeFile(file, model.SerializeAsString());
  writeFile(file.parent_path() / "weights", "");
  std::filesystem::resize_file(file.parent_path() / "weights", std::uintmax_t{4} << 30);
}

QStringList writeHardModels(const std::filesystem::path& folder) {
  QStringList files;
  const auto add = [&](const std::string& name, const Model& model) {
    writeModel(model, folder / (name + ".onnx"));
    files += QString::fromStdString(folder / (name + ".onnx"));
  };
  for (const int nodes : {500, 5'000, 50'000}) {
    const std::string size = "-" + std::to_string(nodes);
    add("layers-named" + size, test::layeredModel(nodes, true));
    add("layers-unnamed" + size, test::layeredModel(nodes, false));
    add("chain" + size, test::chainModel(nodes));
    add("fan-out" + size, test::fanOutModel(nodes));
    add("dense" + size, test::denseModel(nodes, 25));
    add("random" + size, test::tangledModel(1, nodes));
  }
  writeHeavyModel(folder / "weights-4GB.onnx");
  return files << QString::fromStdString(folder / "weights-4GB.onnx");
}

void measureAll(QStringList files) {
  const bool skipsDot = files.removeAll("--no-dot") > 0;
  const QTemporaryDir scratch;
  if (files.isEmpty()) files = writeHardModels(scratch.path().toStdString());
  std::cout << "Times are in ms. Frames are 1920×1080, painted in software with every block open.\n"
            << formatted("{:<28}{:>8}{:>8}{:>8}{:>8}{:>8}{:>8}{:>8}{:>8}\n", "Model", "Nodes", "First", "Expand",
                         "Frame", "99%", "MiB", "SVG", "dot");
  for (const QString& file : files) {
    const std::filesystem::path path = file.toStdString();
    std::cout << formatted("{:<28}", (path.stem() == "model" ? path.parent_path().filename() : path.stem()).string())
              << std::flush;
    timeOf(QCoreApplication::applicationFilePath(), {"--view", file});
    std::cout << formatted(
        "{:>8}", timeOf(QCoreApplication::applicationFilePath(), {"--svg", file, scratch.filePath("graph.svg")}));
    if (!skipsDot) {
      writeFile(scratch.filePath("graph.dot").toStdString(), plainDot(*readModel(path).graph));
      std::cout << formatted("{:>8}", timeOf("dot", {"-Tsvg", "-q", "-O", scratch.filePath("graph.dot")}));
    }
    std::cout << '\n';
  }
}

}  // namespace
}  // namespace fusescope

int main(int argc, char** argv) try {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  const QStringList arguments = QApplication::arguments().sliced(1);
  if (arguments.value(0) == "--view") {
    fusescope::measureViewing(arguments.value(1).toStdString());
  } else if (arguments.value(0) == "--svg") {
    fusescope::writeSvg(arguments.value(1).toStdString(), arguments.value(2).toStdString());
  } else {
    fusescope::measureAll(arguments);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
