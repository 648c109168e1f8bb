#include "optimizer/training/options.h"

#include "optimizer/option_values.h"

namespace fusescope {

std::vector<Option> trainingOptions() {
  using Items = Option::Items;
  return {
      spelling::asFlag<&Recipe::edits, &Edits::training>(
          {.name = "training",
           .group = "Training",
           .help = "Makes the model a training step, which also takes targets and gives the loss and its gradients."}),
      {.name = "loss",
       .group = "Training",
       .placeholder = "LOSS",
       .help = "What a training step compares the outputs and the targets by.",
       .choices = {"mse", crossEntropyName},
       .get = [](const Recipe& r) { return Items{r.edits.loss}; },
       .set = [](Recipe& r, const Items& items) { r.edits.loss = items[0]; }},
      spelling::asFlag<&Recipe::tuning, &Tuning::narrowTraining>(
          {.name = "narrow-training",
           .group = "Training",
           .help = "Lets tuning and ranks give a training step's convolutions bfloat16 operands.",
           .isOursAlone = true}),
  };
}

}  // namespace fusescope
