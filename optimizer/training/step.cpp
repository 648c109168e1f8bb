#include "optimizer/training/step.h"

#include "model/format/versions.h"
#include "model/gradients/training_step.h"
#include "model/gradients/writer.h"
#include "optimizer/rewrite/opset.h"
#include "optimizer/training/options.h"

namespace fusescope {
namespace {

Model atOpsetOfGradients(Model model) {
  if (model.opset() >= gradients::oldestOpset) return model;
  if (const auto obstacle = rewriting::obstacleToOpset(model, gradients::oldestOpset))
    throw badInput("no gradient can be derived for this model: {}", *obstacle);
  format::allowUnlistedWeights(model);
  return rewriting::atOpset(model, gradients::oldestOpset);
}

}  // namespace

Model asTrainingStep(const Model& model, std::string_view loss) {
  using enum gradients::Loss;
  return gradients::trainingStepOf(atOpsetOfGradients(model),
                                   loss == crossEntropyName ? CrossEntropy : MeanSquaredError);
}

}  // namespace fusescope
