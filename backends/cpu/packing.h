#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "backends/cpu/kernel_abi.h"
#include "backends/cpu/pages.h"
#include "model/system/spill_file.h"
#include "optimizer/schedule.h"

namespace fusescope::cpu {

/// Constant operands of contractions, laid out as the kernels read them: a dfp::Panel after another, by batch.
struct PanelBlock {
  explicit PanelBlock(std::int64_t bytes) : memory(bytes) {}

  Pages memory;
  std::vector<Tensor> sources;  ///< kept alive, as their identities are keys
};

struct PackedWeights {
  std::set<std::shared_ptr<const PanelBlock>> blocks;
  std::vector<Operand> panels;  ///< for each kernel
  /// Of the panels that are streamed: for each kernel, their offset and size.
  std::unique_ptr<SpillFile> file;
  std::vector<std::pair<std::int64_t, std::int64_t>> inFile;
};

/// Kernels that read a weight in the same way share its panels, as the steps of a recurrence do, and the Schedules of
/// one region for different shapes.
class WeightPacker {
 public:
  PackedWeights pack(const Schedule& schedule);

 private:
  struct Packed {
    std::weak_ptr<const PanelBlock> block;
    Operand panels;
  };

  std::map<Extents, Packed> m_packed;
};

}  // namespace fusescope::cpu
