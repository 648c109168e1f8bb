#include "profiler/verifier.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "model/format/written_file.h"
#include "model/onnx_file.h"
#include "model/units.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/dimensions.h"

namespace fusescope {
namespace {

/// "x: float32[batch, 3]", as a file would state it
std::vector<std::string> signatureOf(const Graph& graph, const std::vector<ValueId>& values) {
  std::vector<std::string> lines;
  for (const ValueId id : values) {
    const Value& value = graph.values[id];
    lines.push_back(value.declared ? formatted("{}: {}", value.name, value.declared->toString()) : value.name);
  }
  return lines;
}

std::optional<std::string> changeOfInterface(const Model& original, const Model& exported) {
  for (const auto side : {&Graph::inputs, &Graph::outputs}) {
    const std::vector<std::string> was = signatureOf(*original.graph, *original.graph.*side);
    const std::vector<std::string> is = signatureOf(*exported.graph, *exported.graph.*side);
    if (was == is) continue;
    const auto [before, after] = std::ranges::mismatch(was, is);
    return formatted("the export has {} among its {} where the original has {}",
                     after == is.end() ? "nothing" : formatted("'{}'", *after),
                     side == &Graph::inputs ? "inputs" : "outputs",
                     before == was.end() ? "nothing" : formatted("'{}'", *before));
  }
  for (const auto& entry : original.metadata) {
    if (!std::ranges::contains(exported.metadata, entry))
      return formatted("the export has lost the metadata '{}'", entry.first);
  }
  return std::nullopt;
}

/// From IR version 4 on, a caller may give another value for a weight that is listed among the inputs.
std::optional<std::string> lostDefaults(const Model& original, const Model& exported) {
  std::set<std::string_view> lost;
  for (const Value& value : original.graph->values) {
    if (value.listedAsInput && original.irVersion >= 4) lost.insert(value.name);
  }
  for (const Value& value : exported.graph->values) {
    if (value.listedAsInput) lost.erase(value.name);
  }
  if (lost.empty()) return std::nullopt;
  return formatted("'{}'{} can no longer be given as an input: a weight that is listed as one counts as a constant",
                   *lost.begin(), lost.size() > 1 ? formatted(" and {} more", lost.size() - 1) : "");
}

/// The neighbour comes first, as it shares no factor with the size. Models that halve a size again and again take only
/// the later ones.
std::vector<std::int64_t> secondSizesFor(std::int64_t size, const SizeRange& range) {
  std::vector<std::int64_t> sizes;
  for (const std::int64_t other : {size - 1, size / 2, size * 2, size + 1, range.least}) {
    const bool isAllowed = other >= std::max<std::int64_t>(range.least, 1) && other <= range.most;
    if (isAllowed && other != size && !std::ranges::contains(sizes, other)) sizes.push_back(other);
  }
  return sizes;
}

/// The dimension alone, and then with all that have its size, as a model may need those to be equal without saying so.
std::vector<ShapeProfile> profilesThatVary(const OpenDimension& dimension, std::span<const OpenDimension> all,
                                           const InputShapes& usual) {
  const std::int64_t size = dimension.sizeIn(usual);
  std::vector<ShapeProfile> alone;
  std::vector<ShapeProfile> together;
  for (const std::int64_t other : secondSizesFor(size, dimension.range)) {
    alone.push_back({{dimension.name, other}});
    ShapeProfile profile;
    for (const OpenDimension& each : all) {
      if (each.sizeIn(usual) == size) profile.emplace_back(each.name, other);
    }
    if (profile.size() > 1) together.push_back(std::move(profile));
  }
  alone.append_range(together);
  return alone;
}

}  // namespace

std::string Verification::describeInputs() const {
  constexpr std::size_t mostNamed = 4;
  const std::string first = samples == 0 ? "generated inputs" : counted(static_cast<std::int64_t>(samples), "sample");
  if (sizes.empty()) return first;
  if (sizes.size() > mostNamed) return formatted("{}, and {} other shapes", first, sizes.size());
  return formatted("{}, and with {}", first, joined(sizes, " and with ", std::identity()));
}

Verifier::Verifier(Worker& worker, const std::filesystem::path& source, const Model& model, const Recipe& recipe,
                   std::vector<std::vector<Tensor>> samples, const std::filesystem::path& scratch)
    : m_recipe(recipe),
      m_judge(worker, source, model, recipe, scratch),
      m_samples(std::move(samples)),
      m_folder(scratch),
      m_verification{.tolerance = recipe.tolerance, .samples = m_samples.size()} {
  if (m_samples.empty()) m_samples = {usualInputs(m_judge.original(), recipe)};
}

std::optional<std::string> Verifier::faultOf(const Model& exported, const Monitor& monitor) {
  monitor.report({"Checking"});
  if (auto fault = writeAndCheck(exported)) return fault;
  for (std::size_t done = 0; done < m_samples.size(); ++done) {
    monitor.report({"Verifying", done, m_samples.size()});
    if (auto fault = faultIn(trialOfSample(done, monitor.stop), monitor.stop)) return fault;
  }
  if (auto fault = faultAtSecondSizes(monitor)) return fault;
  probeAssumptions(monitor.stop);
  if (auto gap = lostDefaults(m_judge.original(), exported)) m_verification.gaps.push_back(std::move(*gap));
  return std::nullopt;
}

bool Verifier::sharesFault(const Model& exported, const std::stop_token& stop) {
  return writeAndCheck(exported) || (m_failed && faultIn(Trial(*m_failed), stop));
}

std::optional<std::string> Verifier::writeAndCheck(const Model& exported) {
  if (auto change = changeOfInterface(m_judge.original(), exported)) return change;

  // Each has a name of its own, as the worker knows a file by its name, size and time.
  for (const char* ending : {"", ".data"})
    std::filesystem::remove(m_folder / formatted("{}.onnx{}", m_candidates, ending));
  m_candidate = m_folder / formatted("{}.onnx", ++m_candidates);
  writeModel(exported, m_candidate);
  return objectionTo(m_candidate);
}

std::optional<std::string> Verifier::objectionTo(const std::filesystem::path& file) {
  const std::optional<std::string> objection = format::checkerObjection(file);
  if (!objection) return std::nullopt;
  if (!m_originalFailsChecker) m_originalFailsChecker = format::checkerObjection(m_judge.originalFile()).has_value();
  if (!*m_originalFailsChecker) return formatted("ONNX's checker refuses the export: {}", *objection);
  if (m_verification.gaps.empty())
    m_verification.gaps = {formatted("ONNX's checker refuses the original, and the export too: {}", *objection)};
  return std::nullopt;
}

Verifier::Trial Verifier::trialOfSample(std::size_t place, const std::stop_token& stop) {
  resolveShapes(m_judge.original(), {}, m_samples[place]);  // names the input of a sample that does not fit
  Trial trial{m_verification.samples == 0 ? "on generated inputs" : formatted("on sample {}", place + 1),
              m_samples[place]};
  try {
    trial.outputs = m_judge.runOriginal(trial.inputs, stop);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::BadInput) throw;
    throw Error(error.kind(),
                formatted("the export cannot be verified {} (--no-verify skips that): {}", trial.name, error.what()),
                error.node());
  }
  m_verification.judge = m_judge.name();
  return trial;
}

/// Absent if the original does not run at these sizes. An input of a fixed shape is often a setting, such as how much
/// noise to add, so it keeps the sample's values if the original runs with those.
std::optional<Verifier::Trial> Verifier::trialAt(const ShapeProfile& sizes, const InputShapes& usual,
                                                 const std::stop_token& stop) {
  const Model& original = m_judge.original();
  for (const bool keepsSettings : {true, false}) {
    try {
      const Recipe around{.inputShapes = usual, .shaping = m_recipe.shaping};
      Trial trial{"with " + labelOf(sizes), seededInputs(original, shapesOf(original, around, sizes))};
      for (auto&& [input, id, given] : std::views::zip(trial.inputs, original.graph->inputs, m_samples[0])) {
        if (keepsSettings && original.graph->values[id].type.extents()) input = given;
      }
      trial.outputs = m_judge.runOriginal(trial.inputs, stop);
      return trial;
    } catch (const Error& error) {
      if (error.isInterruption()) throw;
      if (m_verification.samples == 0) break;
    }
  }
  return std::nullopt;
}

std::optional<std::string> Verifier::faultAtSecondSizes(const Monitor& monitor) {
  const std::vector<OpenDimension> dimensions = independentDimensionsOf(m_judge.original(), m_recipe.shaping);
  const InputShapes usual = resolveShapes(m_judge.original(), {}, m_samples[0]);
  std::set<std::string> varied;
  for (std::size_t done = 0; const OpenDimension& dimension : dimensions) {
    monitor.report({"Verifying at other sizes", done++, dimensions.size()});
    for (const ShapeProfile& sizes : profilesThatVary(dimension, dimensions, usual)) {
      if (varied.contains(dimension.name)) break;
      const std::optional<Trial> trial = trialAt(sizes, usual, monitor.stop);
      if (!trial) continue;
      if (auto fault = faultIn(*trial, monitor.stop)) return fault;
      varied.insert_range(sizes | std::views::keys);
      m_verification.sizes.push_back(labelOf(sizes));
    }
    if (!varied.contains(dimension.name))
      m_verification.gaps.push_back(
          formatted("'{}' had one size only, as the original ran at no other", dimension.name));
  }
  return std::nullopt;
}

/// Rewrites take axes of one name to be equal, and none to be empty. An original that runs without that is within
/// nobody's promise, so a difference there is a warning.
void Verifier::probeAssumptions(const std::stop_token& stop) {
  const InputShapes usual = resolveShapes(m_judge.original(), {}, m_samples[0]);
  const auto differsAt = [&](const InputShapes& shapes, const Edits& freeing = {}) {
    try {
      const std::vector<Tensor> inputs = seededInputs(applyEdits(m_judge.original(), freeing), shapes);
      const std::vector<Tensor> outputs = m_judge.runOriginal(inputs, stop);
      const double errorSoFar = m_verification.error;
      const bool differs = faultIn({"", inputs, outputs}, stop).has_value();
      m_verification.error = errorSoFar;
      return differs;
    } catch (const Error& error) {
      if (error.isInterruption()) throw;
      return false;
    }
  };
  for (const OpenDimension& dimension : independentDimensionsOf(m_judge.original(), m_recipe.shaping)) {
    const auto withSize = [&](std::int64_t size) {
      InputShapes shapes = usual;
      for (const auto& [input, axis] : dimension.axes) shapes.at(input).at(axis) = size;
      return shapes;
    };
    if (dimension.range.least == 0 && dimension.range.most != SizeRange::unbounded && differsAt(withSize(0))) {
      m_verification.gaps.push_back(
          formatted("the export differs where '{}' is 0, as rewrites take it to be at least 1", dimension.name));
    }
    if (dimension.axes.size() < 2) continue;
    InputShapes apart = withSize(std::max<std::int64_t>(dimension.sizeIn(usual), 2));  // 1 would be broadcast
    const auto& [input, axis] = dimension.axes.back();
    ++apart.at(input).at(axis);
    const std::string place = formatted("{}:{}", input, axis);
    if (!differsAt(apart, {.dimensions = {{place, dimension.name + "_apart"}}})) continue;
    m_verification.gaps.push_back(
        formatted("the export needs all axes named '{0}' to be equal, and the original does not; "
                  "if they can differ, name them apart, as with --dim {1}={0}2",
                  dimension.name, place));
  }
}

std::optional<std::string> Verifier::faultIn(const Trial& trial, const std::stop_token& stop) {
  std::string fault;
  try {
    const auto [place, error] = worstOutput(m_judge.run(m_candidate, trial.inputs, stop), trial.outputs);
    m_verification.error = std::max(m_verification.error, error);
    if (error <= m_recipe.tolerance) return std::nullopt;
    const Graph& graph = *m_judge.original().graph;
    const std::string how = std::isfinite(error)
                                ? formatted("is off by {} (at most {})", formatNumber(error), m_recipe.tolerance)
                                : "has another shape or type, or other NaNs or infinities,";
    fault = formatted("output '{}' of the export {} {}", graph.values[graph.outputs.at(place)].name, how, trial.name);
  } catch (const Error& error) {
    if (error.isInterruption()) throw;
    fault = formatted("the export does not run {}: {}", trial.name, error.what());
  }
  m_failed = trial;
  return fault;
}

}  // namespace fusescope
