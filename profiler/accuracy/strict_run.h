#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/system/temporary_folder.h"
#include "profiler/worker.h"

namespace fusescope {

/// A model in memory, run as its file would be by a runtime that rounds after every node: no rewrite joins nodes.
/// The worker keeps only what it ran last, so run all samples through one of these before the next.
class StrictRun {
 public:
  /// Writes the model into a temporary folder. `model` has its edits and precisions already. The Recipe, whose nodes
  /// are located, gives the threads, the device, and `math` and `sums` by the nodes' origins.
  /// A run gives `tensors` of the main graph, in their order, or the model's outputs if none is named.
  StrictRun(Worker& worker, const Model& model, const Recipe& recipe, std::span<const std::string> tensors = {});

  /// `inputs` are those of the whole model.
  std::vector<Tensor> run(std::span<const Tensor> inputs, const std::stop_token& stop = {});
  /// The Job that run() gives to the worker.
  const Job& jobFor(std::span<const Tensor> inputs, const std::stop_token& stop = {});

  /// With no `tensors`, this is the model as an export would write it.
  [[nodiscard]] const std::filesystem::path& file() const { return m_job.file; }

 private:
  Worker& m_worker;
  TemporaryFolder m_folder;
  Model m_written;                                      ///< as it was read back
  Recipe m_recipe;                                      ///< by the nodes of that
  std::map<NodePath, std::vector<NodePath>> m_origins;  ///< likewise
  std::vector<std::size_t> m_inputs;                    ///< the places of those that are still needed
  std::vector<std::size_t> m_results;                   ///< each tensor's place among the outputs
  Job m_job;
};

}  // namespace fusescope
