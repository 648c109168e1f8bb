#include "profiler/precision_check.h"

#include <algorithm>

#include "optimizer/node_choices.h"
#include "optimizer/precision/choices.h"
#include "profiler/accuracy/calibration.h"

namespace fusescope {
namespace {

bool gives(const Retyped& retyped, Precision precision) {
  return std::ranges::contains(retyped.decisions, precision, &PrecisionDecision::given);
}

}  // namespace

const RuntimeVerdict& PrecisionCheck::worst() const {
  return *std::ranges::max_element(verdicts, {}, [](const RuntimeVerdict& each) { return each.verdict.share; });
}

std::optional<std::string> PrecisionCheck::fault() const {
  for (const auto& [runtime, verdict] : verdicts) {
    for (const OutputVerdict& output : verdict.outputs) {
      if (output.difference.shapesDiffer && !verdict.isStated)
        return formatted("output '{}' has another shape than the reference's on {}", output.name, runtime);
      if (output.difference.notFinite > 0)
        return formatted("output '{}' has NaNs or infinities on {}", output.name, runtime);
    }
    if (verdict.isStated && !verdict.passes()) return formatted("{} on {}", verdict.describe(), runtime);
  }
  return std::nullopt;
}

std::map<Precision, std::int64_t> countsOf(std::span<const PrecisionDecision> decisions) {
  std::map<Precision, std::int64_t> counts;
  for (const PrecisionDecision& decision : decisions) ++counts[decision.given];
  return counts;
}

bool hostSaturatesByteProducts() { return Target::host().byteProducts == Target::ByteProducts::Pairs; }

RetypedFile::RetypedFile(Worker& worker, Examiner& examiner, const Recipe& recipe)
    : m_worker(worker),
      m_examiner(examiner),
      m_recipe(recipe),
      m_retyped(examiner.retyped(recipe)),
      m_run(worker, m_retyped.model, recipe),
      m_check{.warnings = m_retyped.warnings} {
  if (const auto warning = calibrationWarning(recipe)) m_check.warnings.push_back(*warning);
}

void RetypedFile::runStrictly(const Monitor& monitor) {
  const auto run = [&](std::span<const Tensor> inputs) { return m_run.run(inputs, monitor.stop); };
  m_check.verdicts.push_back({"our strict run", m_examiner.judge(run, m_recipe.budget, monitor)});
  m_check.warnings.append_range(m_check.verdicts.back().verdict.warnings);
  if (m_examiner.samples().isGenerated() && gives(m_retyped, Precision::Fp16) && !m_check.fault())
    m_check.warnings.emplace_back(generatedInputsProveLittle);
}

void RetypedFile::runOnOnnxRuntime(const Monitor& monitor) {
  for (const bool optimizes : {false, true}) {
    const std::string runtime = formatted("ONNX Runtime with its optimizer {}", optimizes ? "on" : "off");
    const Running running{.backend = optimizes ? "onnxruntime" : "cpu", .customOps = m_recipe.running.customOps};
    const auto run = [&](std::span<const Tensor> inputs) {
      auto outputs = m_worker.runOnOnnxRuntime(path(), inputs, {monitor.stop}, running);
      if (!outputs) throw badInput("it is not installed");
      return std::move(*outputs);
    };
    try {
      m_check.verdicts.push_back({runtime, m_examiner.judge(run, m_recipe.budget, monitor)});
    } catch (const Error& error) {
      if (error.isInterruption()) throw;
      m_check.warnings.push_back(
          formatted("the precisions were not checked on {} ({})", optimizes ? runtime : "ONNX Runtime", error.what()));
      break;
    }
  }

  constexpr double muchFurther = 1.5;
  const auto isMuchFurther = [&](const RuntimeVerdict& each) {
    return each.verdict.maxError() > muchFurther * m_check.verdicts.front().verdict.maxError();
  };
  m_check.saturates = gives(m_retyped, Precision::Int8) && m_recipe.precisions.weightRange == "full" &&
                      hostSaturatesByteProducts() && std::ranges::any_of(m_check.verdicts, isMuchFurther);
  if (m_check.saturates) {
    m_check.warnings.emplace_back(
        "ONNX Runtime saturates int8 products on this processor, which lacks VNNI; --weight-range reduced avoids that");
  }
}

PrecisionCheck checkPrecisions(Worker& worker, const Examination& examination, const Monitor& monitor) {
  Examiner examiner(worker, examination, monitor.stop);
  RetypedFile file(worker, examiner,
                   examiner.calibrated(withNodesLocated(examination.recipe, examination.original), monitor));
  file.runStrictly(monitor);
  file.runOnOnnxRuntime(monitor);
  return file.check();
}

std::optional<PrecisionCheck> checkPrecisions(Worker& worker, const Job& job, const Model& model,
                                              const Monitor& monitor) {
  if (!choosesPrecision(job.recipe)) return std::nullopt;
  return checkPrecisions(worker, {model, job.recipe, job.inputs.empty() ? SampleSet() : SampleSet({job.inputs})},
                         monitor);
}

}  // namespace fusescope
