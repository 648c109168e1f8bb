#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/observations.h"
#include "model/tensor.h"
#include "optimizer/plan.h"

namespace fusescope {

/// A Plan that is ready to run. One run at a time.
class Executable {
 public:
  virtual ~Executable() = default;

  /// Takes the inputs of later runs, in the graph's order. Throws, naming the input, if one differs from the Plan's.
  virtual void bind(std::span<const Tensor> inputs) = 0;
  /// The Plan as it runs on these inputs, whose clusters the other functions count. A provisional one takes a run.
  virtual PlanPtr settle() = 0;
  /// From inputs to outputs, both in host memory and in the model's own layout. With static shapes, allocates nothing.
  virtual void run() = 0;
  /// As run(), and writes how long each of the Plan's clusters took.
  virtual void runTimed(std::span<double> clusterMilliseconds) = 0;
  /// Copies of the last run's outputs.
  [[nodiscard]] virtual std::vector<Tensor> outputs() const = 0;
  /// Where a cluster really runs: "cpu", "vulkan", "host" or "onnxruntime".
  [[nodiscard]] virtual std::string backendOf(std::size_t cluster) const = 0;
  /// Why a cluster that was planned for a device runs on the CPU; empty for all others.
  [[nodiscard]] virtual std::string fallbackOf(std::size_t /*cluster*/) const { return {}; }
  /// The code of a cluster's kernels, in the order that they run.
  [[nodiscard]] virtual std::vector<Listing> listingsOf(std::size_t /*cluster*/) const { return {}; }
  /// Of the last runTimed().
  [[nodiscard]] virtual RunTrace trace() const { return {}; }
  [[nodiscard]] virtual DeviceUse deviceUse() const { return {}; }
};

struct CompileOptions {
  bool optimize = true;
  bool debugSymbols = false;  ///< lets a debugger or profiler name the generated kernels
  bool checks = false;        ///< generated code checks bounds, and that each buffer it reads is alive
  std::string device;         ///< its number or a part of its name; empty for the best
  /// If not empty, each cluster's source (LLVM IR or GLSL) is written here.
  std::filesystem::path sourceFolder;
  /// If not empty, each cluster's vector width, register tile, LLVM's remarks and assembly are written here.
  std::filesystem::path reportFolder;
  std::function<void(std::size_t done, std::size_t total)> progress;  ///< called by one thread at a time
};

/// Turns Plans into Executables, and keeps the kernels that it has compiled.
class Backend {
 public:
  virtual ~Backend() = default;

  /// The result must not outlive the back end.
  virtual std::unique_ptr<Executable> compile(const PlanPtr& plan, const CompileOptions& options) = 0;
  virtual DeviceList devices() { return {}; }
};

/// Generated code and oneDNN. Compiled kernels are also kept in `cacheFolder`, unless that is empty.
std::unique_ptr<Backend> makeCpuBackend(const std::filesystem::path& cacheFolder);

}  // namespace fusescope
