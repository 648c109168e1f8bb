#include "optimizer/training/options.h"

#include "optimizer/option_values.h"

namespace fusescope {

std::vector<Option> trainingOptions() {
  using Items = Option::Items;
  return {
      {.name = "training",
       .group = "Training",
       .type = Option::Type::Flag,
       .help = "Makes the model a training step, which also takes targets and gives the loss and its gradients.",
       .get = [](const Recipe& r) { return Items{r.edits.training ? "true" : "false"}; },
       .set = [](Recipe& r, const Items& items) { r.edits.training = spelling::flagFrom(items[0]); }},
      {.name = "loss",
       .group = "Training",
       .placeholder = "LOSS",
       .help = "What a training step compares the outputs and the targets by.",
       .choices = {"mse", crossEntropyName},
       .get = [](const Recipe& r) { return Items{r.edits.loss}; },
       .set = [](Recipe& r, const Items& items) { r.edits.loss = items[0]; }},
      {.name = "narrow-training",
       .group = "Training",
       .type = Option::Type::Flag,
       .help = "Lets tuning and ranks give a training step's convolutions bfloat16 operands.",
       .isOursAlone = true,
       .get = [](const Recipe& r) { return Items{r.tuning.narrowTraining ? "true" : "false"}; },
       .set = [](Recipe& r, const Items& items) { r.tuning.narrowTraining = spelling::flagFrom(items[0]); }},
  };
}

}  // namespace fusescope
