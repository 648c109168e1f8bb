#include "profiler/explain/roof.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "model/onnx_file.h"
#include "model/system/temporary_folder.h"
#include "model/units.h"
#include "optimizer/fusion/examples.h"
#include "profiler/remote/hosts.h"

namespace fusescope {
namespace {

/// A matrix product that shows a peak.
struct PeakProbe {
  std::string_view precision;
  std::string_view op;
  std::string_view left;
  std::string_view right;
  std::string_view result;
};

constexpr auto peakProbes = std::to_array<PeakProbe>({{"fp32", "MatMul", "float", "float", "float"},
                                                      {"fp16", "MatMul", "float16", "float16", "float16"},
                                                      {"bf16", "MatMul", "bfloat16", "bfloat16", "bfloat16"},
                                                      {"int8", "MatMulInteger", "uint8", "int8", "int32"}});
constexpr std::int64_t smallestProbeSide = 256;
constexpr std::int64_t largestProbeSide = 4096;
constexpr std::int64_t probeRowsPerSide = 3;

class RoofProber {
 public:
  RoofProber(Worker& worker, const Roof& roof, const Monitor& monitor)
      : m_worker(worker),
        m_monitor(monitor),
        m_recipe{.threads = roof.threads, .heavyKernels = HeavyKernels::Generated, .running = roof.running} {}

  /// Doubles the product until it takes long enough for its start and end not to count.
  double peak(const PeakProbe& probe) {
    constexpr double enoughMilliseconds = 2;
    double best = 0;
    for (std::int64_t side = smallestProbeSide; side <= largestProbeSide; side *= 2) {
      const double time = millisecondsOf(productOf(probe, side));
      best = std::max(best, 2e-6 * static_cast<double>(probeRowsPerSide * side * side * side) / time);
      if (time > enoughMilliseconds) break;
    }
    return best;
  }

  /// From a size that fits each thread's L2 to one beyond the caches of most processors.
  std::vector<Roof::Level> levels() {
    constexpr std::int64_t beyondCaches = 128 << 20;
    constexpr std::int64_t columns = 1024;
    std::vector<Roof::Level> found;
    for (std::int64_t bytes = std::int64_t{m_recipe.threads} << 18; found.empty() || found.back().bytes < beyondCaches;
         bytes *= 4) {
      const std::int64_t rows = bytes / columns / byteSize(ElementType::Float32);
      // A mask is filled with ones. Drawing so many random numbers would take longer than all the measuring.
      const double time = millisecondsOf(formatted(
          "g (float[{0},{1}] mask) => (float[{0},1] y) <int64[1] last = {{1}}> {{ y = ReduceSum(mask, last) }}", rows,
          columns));
      found.push_back({bytes, 1e-6 * static_cast<double>(bytes) / time});
    }
    // A small size can be slower only as starting takes time, which is no limit of the memory's.
    for (auto&& [larger, smaller] : found | std::views::reverse | std::views::pairwise)
      smaller.gigabytesPerSecond = std::max(smaller.gigabytesPerSecond, larger.gigabytesPerSecond);
    return found;
  }

  double subnormalSlowdown() {
    const std::string product = productOf(peakProbes[0], smallestProbeSide);
    const auto millisecondsWith = [&](float value) {
      const Extents extents{probeRowsPerSide * smallestProbeSide, smallestProbeSide};
      return millisecondsOf(product, {Tensor::ofFloats(extents, std::vector(elementCount(extents), value))});
    };
    const double normal = millisecondsWith(1);
    return std::max(1.0, millisecondsWith(1e-42F) / normal);
  }

  [[nodiscard]] const std::string& device() const { return m_device; }

 private:
  static std::string productOf(const PeakProbe& probe, std::int64_t side) {
    return formatted("g ({0}[{4},{5}] x, {1}[{5},{5}] w) => ({2}[{4},{5}] y) {{ y = {3}(x, w) }}", probe.left,
                     probe.right, probe.result, probe.op, probeRowsPerSide * side, side);
  }

  /// The best of a few medians, as a roof is what an undisturbed device does. Transfers do not count.
  double millisecondsOf(const std::string& graph, std::vector<Tensor> inputs = {}) {
    constexpr Effort effort{.seconds = 0.06};
    constexpr int rounds = 3;
    m_monitor.report({"Measuring the roof"});
    const std::filesystem::path file = m_folder / formatted("probe{}.onnx", m_probes++);
    writeModel(modelFromExample(graph), file);
    const Job job = makeJob(file, readModel(file), m_recipe, std::move(inputs), m_monitor.stop);
    double best = std::numeric_limits<double>::infinity();
    for (int round = 0; round < rounds; ++round) {
      const Profile profile = m_worker.profile(job, effort, {m_monitor.stop});
      best = std::min(best, profile.clusterMilliseconds());
      m_device = profile.deviceUse.device.name.empty() ? "" : profile.device();
    }
    return std::max(best, 1e-6);
  }

  Worker& m_worker;
  const Monitor& m_monitor;
  Recipe m_recipe;
  TemporaryFolder m_folder;
  int m_probes = 0;
  std::string m_device;
};

}  // namespace

double Roof::peakFor(std::string_view precision) const {
  const auto own = peaks.find(precision.substr(0, precision.find(',')));
  // Where a narrow type is emulated, it could go as fast as the wide one.
  return std::max(peaks.at("fp32"), own == peaks.end() ? 0 : own->second);
}

double Roof::bandwidthFor(std::int64_t bytesInUse) const {
  const auto larger = std::ranges::upper_bound(levels, bytesInUse, {}, &Level::bytes);
  return (larger == levels.begin() ? larger : larger - 1)->gigabytesPerSecond;
}

Roof measureRoof(Worker& worker, const Job& job, const Plan& plan, Roof known, const Monitor& monitor) {
  const Running& running = job.recipe.running;
  const int threads = job.plan->target.threads;
  Roof roof = std::move(known);
  const Running device{.backend = running.backend, .device = running.device, .remote = running.remote};
  if (roof.running != device || roof.threads != threads) roof = {.running = device, .threads = threads};

  RoofProber prober(worker, roof, monitor);
  for (const PeakProbe& probe : peakProbes) {
    const auto usesIt = [&](const Cluster& cluster) {
      return cluster.macs > 0 && cluster.precision.starts_with(probe.precision);
    };
    const bool isNeeded = probe.precision == "fp32" || std::ranges::any_of(plan.clusters, usesIt);
    if (isNeeded && !roof.peaks.contains(probe.precision)) roof.peaks.emplace(probe.precision, prober.peak(probe));
  }
  if (!roof.levels.empty()) return roof;
  roof.levels = prober.levels();
  roof.subnormalSlowdown = prober.subnormalSlowdown();
  roof.device = prober.device().empty()
                    ? formatted("{}, {}", hostOf(running).machine.processor, counted(threads, "thread"))
                    : prober.device();
  return roof;
}

}  // namespace fusescope
