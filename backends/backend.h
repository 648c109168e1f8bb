#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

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
  /// Where a cluster really runs: "cpu", "host" or "onnxruntime".
  [[nodiscard]] virtual std::string backendOf(std::size_t cluster) const = 0;
};

struct CompileOptions {
  bool optimize = true;
  bool debugSymbols = false;  ///< lets a debugger or profiler name the generated kernels
  bool checks = false;        ///< generated code checks bounds, and that each buffer it reads is alive
  /// If not empty, each cluster's source (LLVM IR) is written here.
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
};

/// Generated code and oneDNN. Compiled kernels are also kept in `cacheFolder`, unless that is empty.
std::unique_ptr<Backend> makeCpuBackend(const std::filesystem::path& cacheFolder);

}  // namespace fusescope
