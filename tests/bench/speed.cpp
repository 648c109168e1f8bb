// Times our CPU back end beside ONNX Runtime with all its optimizations, on the same threads and in alternation.
//
//   bench_speed [--threads N] FOLDER...
//
// Each folder holds model.onnx, and its inputs in test_data_set_0; without those, the inputs are seeded.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <thread>

#include "backends/backend.h"
#include "backends/onnxruntime/session.h"
#include "model/onnx_file.h"
#include "optimizer/option_values.h"
#include "profiler/accuracy/deviation.h"
#include "profiler/inputs.h"
#include "profiler/samples.h"
#include "profiler/worker/measure.h"

namespace fusescope {
namespace {

/// The median of half a second of runs.
double roundOf(const std::function<void()>& run) {
  // Both thread pools spin for a while after their last run, which would take cores from the other.
  std::this_thread::sleep_for(std::chrono::milliseconds(150));
  run();
  std::vector<double> times;
  for (const Stopwatch round; times.size() < 5 || round.milliseconds() < 500;) {
    const Stopwatch watch;
    run();
    times.push_back(watch.milliseconds());
  }
  return Timing::of(times).median;
}

/// Prints a row, and returns ONNX Runtime's latency over ours: each the best median of five rounds.
double benchmark(Backend& backend, const std::filesystem::path& folder, int threads) {
  const std::filesystem::path file = folder / "model.onnx";
  const std::filesystem::path sample = folder / "test_data_set_0";
  const Model model = readModel(file);
  const Job job =
      makeJob(file, model, {.threads = threads},
              exists(sample) ? readSamples(sample, model)[0].inputs : seededInputs(model, suggestShapes(model)));
  const std::unique_ptr<Executable> executable = backend.compile(job.plan, {});
  OnnxRuntimeSession peer(file, {.optimize = true, .threads = job.plan->target.threads});
  executable->bind(job.inputs);
  peer.bind(job.inputs);

  double ours = INFINITY;
  double theirs = INFINITY;
  for (int round = 0; round < 5; ++round) {
    ours = std::min(ours, roundOf([&] { executable->run(); }));
    theirs = std::min(theirs, roundOf([&] { peer.run(); }));
  }
  const std::vector<Tensor> got = executable->outputs();
  const std::vector<Tensor> want = peer.outputs();
  double error = 0;
  for (std::size_t i = 0; i < want.size(); ++i) error = std::max(error, deviationOf(got.at(i), want[i]).relative);

  const std::string name = file.parent_path().filename().string();
  std::puts(
      formatted("{:24} {:9.2f} ms {:10.2f} ms {:7.2f}x {:9.1e}", name, ours, theirs, theirs / ours, error).c_str());
  std::fflush(stdout);
  if (error > 1e-3) throw Error(Error::Kind::CheckFailed, name + ": the outputs differ from ONNX Runtime's");
  return theirs / ours;
}

void benchmarkAll(std::span<char*> words) {
  int threads = 0;
  if (words.size() >= 2 && std::string_view(words[0]) == "--threads") {
    threads = static_cast<int>(spelling::integerFrom(words[1], 0, 1024));
    words = words.subspan(2);
  }
  if (words.empty()) throw badInput("usage: bench_speed [--threads N] FOLDER...");

  const std::unique_ptr<Backend> backend = makeCpuBackend({});
  std::puts(
      formatted("{:24} {:>12} {:>13} {:>8} {:>9}", "Model", "Fusescope", "ONNX Runtime", "Speed", "Error").c_str());
  double logSum = 0;
  double worst = INFINITY;
  for (const char* folder : words) {
    const double ratio = benchmark(*backend, folder, threads);
    logSum += std::log(ratio);
    worst = std::min(worst, ratio);
  }
  const double mean = std::exp(logSum / static_cast<double>(words.size()));
  std::puts(formatted("Geometric mean {:.2f}x, worst {:.2f}x", mean, worst).c_str());
}

}  // namespace
}  // namespace fusescope

int main(int argc, char** argv) {
  try {
    fusescope::benchmarkAll({argv + 1, static_cast<std::size_t>(argc - 1)});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_speed: %s\n", error.what());
    return 1;
  }
}
