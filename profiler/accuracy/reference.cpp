#include "profiler/accuracy/reference.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "profiler/accuracy/reals.h"
#include "profiler/value_names.h"

namespace fusescope {

ReferenceRuns::ReferenceRuns(const Examination& examination, Model edited)
    : m_examination(examination),
      m_edited(std::move(edited)),
      m_outputNames(namesOfValues(*m_edited.graph, m_edited.graph->outputs)) {
  if (!examination.golden.empty()) m_golden.emplace(examination.golden, m_edited);
}

std::string ReferenceRuns::name() const { return m_golden ? m_golden->name() : "the model in fp32"; }

std::vector<Tensor> ReferenceRuns::computeOutputs(std::size_t sample, const std::stop_token& stop) {
  if (m_golden) return m_golden->tensorsOf(m_examination.samples.placeOf(sample), m_outputNames);
  if (m_kept.contains(sample)) return m_kept.at(sample);
  if (!m_run) m_run = std::make_unique<StrictRun>(m_worker, widened(m_edited), referenceRecipeOf(m_examination.recipe));
  std::vector<Tensor> outputs = m_run->run(m_examination.samples.at(sample), stop);

  std::int64_t bytes = m_keptBytes;
  for (const Tensor& output : outputs) bytes += byteSize(ElementType::Float32, std::ssize(Reals(output).values));
  if (bytes <= m_examination.windowBytes) {
    m_kept[sample] = outputs;
    m_keptBytes = bytes;
  }
  return outputs;
}

std::vector<Tensor> ReferenceRuns::outputsOf(std::size_t sample, const ErrorBudget& budget,
                                             const std::stop_token& stop) {
  std::vector<Tensor> outputs = computeOutputs(sample, stop);
  const SampleSet& samples = m_examination.samples;
  for (const auto& [output, tensor] : std::views::zip(m_outputNames, outputs)) {
    const std::vector<double> values = Reals(tensor).values;
    const bool hasNan = std::ranges::any_of(values, [](double value) { return std::isnan(value); });
    const bool hasInfinity = std::ranges::any_of(values, [](double value) { return std::isinf(value); });
    if (!hasNan && (!hasInfinity || budget.infinitiesAreEqual)) continue;
    throw badInput("the reference, {}, is not finite: output '{}' has {} on {}", name(), output,
                   hasNan ? "a NaN" : "an infinity, which --equal-infinities would allow,",
                   samples.isGenerated() ? "generated inputs; give samples with --inputs"
                                         : formatted("sample {}", samples.placeOf(sample) + 1));
  }
  return outputs;
}

Fetch ReferenceRuns::fetchingInside(const Model& form, const std::stop_token& stop) {
  const SampleSet& samples = m_examination.samples;
  Fetch compute = fetchingFrom(m_worker, widened(form), referenceRecipeOf(m_examination.recipe), samples, stop);
  if (!m_golden) return compute;
  return [this, &samples, compute](std::span<const std::string> names, std::size_t sample) {
    std::vector<std::string> recorded;
    std::vector<std::string> others;
    for (const std::string& name : names) (m_golden->has(name) ? recorded : others).push_back(name);
    const std::vector<Tensor> read = m_golden->tensorsOf(samples.placeOf(sample), recorded);
    const std::vector<Tensor> computed = compute(others, sample);
    std::vector<Tensor> tensors;
    auto nextRead = read.begin();
    auto nextComputed = computed.begin();
    for (const std::string& name : names) tensors.push_back(m_golden->has(name) ? *nextRead++ : *nextComputed++);
    return tensors;
  };
}

}  // namespace fusescope
