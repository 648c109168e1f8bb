#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/kernel/program.h"
#include "model/steps/region.h"

namespace fusescope {

/// Takes a model through its steps. Control flow and host operators run here, for the reference evaluator and for every
/// back end; they supply the rest.
class StepRunner {
 public:
  virtual ~StepRunner() = default;

  /// One run at a time, and always of the same model.
  std::vector<Tensor> runSteps(const SteppedModel& model, std::span<const Tensor> inputs);

 protected:
  virtual std::vector<Tensor> runKernels(const Step& step, std::span<const Tensor> inputs) = 0;
  virtual std::vector<Tensor> runForeign(const Step& step, std::span<const Tensor> inputs) = 0;
  /// What was done since the last call of either was this step's work. A control step pauses before each body.
  virtual void paused(const Step& /*step*/) {}
  virtual void finished(const Step& /*step*/, std::span<const Tensor> /*outputs*/) {}

  /// Runs a region in the evaluator.
  std::vector<Tensor> evaluateRegion(const Step& step, std::span<const Tensor> inputs);
  /// Of the tensors that steps have given and that later ones need.
  [[nodiscard]] std::int64_t heldBytes() const { return m_heldBytes; }

 private:
  std::vector<Tensor> runRoutine(const Routine& routine, std::span<const Tensor> inputs, std::span<const Tensor> outer);
  std::vector<Tensor> runStep(const Step& step, std::span<const Tensor> inputs);

  struct Lowered {
    SpecializedRegion region;
    kernel::Program program;
  };

  const Model* m_model = nullptr;
  std::map<std::pair<int, std::string>, Lowered> m_lowered;  ///< by step and signature
  std::int64_t m_heldBytes = 0;
};

/// The bytes of a tensor's elements, or of a container's items.
std::int64_t bytesHeldBy(const Tensor& tensor);

}  // namespace fusescope
