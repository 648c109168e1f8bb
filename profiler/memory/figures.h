#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "optimizer/memory/map.h"
#include "optimizer/plan.h"

// What the window, the command line and the reports say of a MemoryMap.

namespace fusescope {

/// What a run really took; 0 where that is not known.
struct MemoryTaken {
  std::int64_t host = 0;  ///< the growth of the worker's resident memory
  std::int64_t device = 0;

  /// Of a Profile or a Run.
  template <class Measured>
  static MemoryTaken of(const Measured& measured) {
    return {measured.residentBytes, measured.deviceUse.activationBytes + measured.deviceUse.weightBytes};
  }
};

/// A row of the breakdown.
struct MemoryFigure {
  enum class Role : std::uint8_t { Part, Sum, Aside, Measured };

  std::string_view name;
  std::string_view help;
  Role role = Role::Part;
  std::optional<std::int64_t> host;
  std::optional<std::int64_t> device;
  bool isBudgeted = false;  ///< it is the sum that a budget is held against
};

/// The parts of the arena, their sum and its lower bound; the other parts and the total; and what was measured.
std::vector<MemoryFigure> figuresOf(const MemoryMap& map, const MemoryTaken& taken = {});

/// "Activation", "Swapped in"
std::string_view nameOf(MemoryMap::Block::Kind kind);
/// "step 12", or "steps 12–15, in place". For people, steps count from 1.
std::string describeLife(const MemoryMap::Block& block);
/// "step 12 of 56, Conv + Relu '/layer1/conv1'"
std::string describeStep(const Plan& plan, int step);
/// "at its lower bound", or "1.2% over its lower bound"
std::string describeWaste(const MemoryMap& map);
/// The title of a strategy's switch.
std::string_view titleOfStrategy(std::string_view name);
/// "portable", or "needs our runtime"
std::string_view describeReach(const MemoryMap::Saving& saving);

/// The breakdown, the savings and every block; or why there is no map.
std::string estimateAsText(const Plan& plan);

}  // namespace fusescope
