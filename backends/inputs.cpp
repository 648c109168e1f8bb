#include "backends/inputs.h"

#include <ranges>

#include "model/error.h"
#include "model/kernel/ports.h"

namespace fusescope {

void requireInputs(const kernel::Program& program, std::span<const Tensor> inputs) {
  if (inputs.size() != program.inputs.size()) {
    throw badInput("the model takes {} inputs, but {} were given", program.inputs.size(), inputs.size());
  }
  for (const auto& [given, id] : std::views::zip(inputs, program.inputs)) {
    const kernel::Stage& wanted = program.stages[id];
    const Tensor entering = kernel::enteringTensor(given);
    if (entering.type() == wanted.type && entering.extents() == wanted.extents) continue;
    throw badInput("input '{}' must be {}{}, but is {}{}", wanted.name, nameOf(wanted.type), toString(wanted.extents),
                   nameOf(given.type()), toString(given.extents()));
  }
}

}  // namespace fusescope
