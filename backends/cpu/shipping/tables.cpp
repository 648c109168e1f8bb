#include "backends/cpu/shipping/tables.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>
#include <set>

namespace fusescope::cpu {
namespace {

/// With all but letters and digits escaped, so that a model's own text stays text.
std::string stringLiteral(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char letter : text)
    literal += letter < 0x80 && std::isalnum(letter) ? std::string(1, letter) : formatted("\\{:03o}", letter);
  return literal + '"';
}

/// An array that ends in a row of zeros, so that it is never empty.
class CArray {
 public:
  [[nodiscard]] int size() const { return m_size; }

  template <class... Args>
  void add(std::format_string<const Args&...> row, const Args&... args) {
    m_rows += formatted(row, args...) + ",\n";
    ++m_size;
  }

  [[nodiscard]] std::string definedAs(std::string_view type, std::string_view name) const {
    return formatted("static const {} {}[] = {{\n{}{}}};\n", type, name, m_rows, type.starts_with("int") ? "0" : "{0}");
  }

 private:
  std::string m_rows;
  int m_size = 0;
};

class TableWriter {
 public:
  void addProfile(const Plan& plan, const RunList& list) {
    m_profiles.add("{{{}, {}}}", m_phases.size(), list.phases.size());
    for (const RunList::Phase& phase : list.phases) addPhase(phase);
    for (const std::int64_t offset : list.outputs) m_outputs.add("{}", offset);
    const Graph& graph = *plan.model.graph;
    for (const auto& ports : {graph.inputs, graph.outputs}) {
      for (const ValueId id : ports) addTensor(graph.values[id]);
    }
    m_mostPhases = std::max(m_mostPhases, list.phases.size());
    m_arenaBytes = std::max(m_arenaBytes, kernel::roundUp(plan.activationBytes, memoryAlignment));
  }

  [[nodiscard]] std::string text(const std::string& name) const {
    return formatted("enum {{ MOST_PHASES = {}, MOST_PLACES = {} }};\nstatic const size_t arenaSize = {};\n",
                     m_mostPhases, m_mostPlaces, m_arenaBytes) +
           joined(m_kernels, "", [](const std::string& symbol) { return formatted("Kernel {};\n", symbol); }) +
           m_places.definedAs("Place", "allPlaces") + m_steps.definedAs("Step", "allSteps") +
           m_strips.definedAs("int", "allStrips") + m_phases.definedAs("Phase", "allPhases") +
           m_profiles.definedAs("Profile", "allProfiles") + m_outputs.definedAs("int64_t", "outputOffsets") +
           m_shapes.definedAs("int64_t", "allShapes") + m_tensors.definedAs(name + "_tensor", "allTensors");
  }

 private:
  void addPhase(const RunList::Phase& phase) {
    m_phases.add("{{{}, {}, {}, {}, {}}}", phase.tasks, phase.scratchOffset, phase.scratchStride, m_steps.size(),
                 phase.strips.empty() ? -1 : m_strips.size());
    if (phase.strips.empty()) {
      addStep(phase.step);
      return;
    }
    m_strips.add("{}", m_steps.size());
    for (const std::vector<RunList::Step>& strip : phase.strips) {
      for (const RunList::Step& step : strip) addStep(step);
      m_strips.add("{}", m_steps.size());
    }
  }

  void addStep(const RunList::Step& step) {
    const auto [first, isNew] = m_firstPlaces.try_emplace(step.places, m_places.size());
    for (const auto& [space, offset] : step.places | std::views::take(isNew ? step.places.size() : 0))
      m_places.add("{{{}, {}}}", space, offset);
    if (!step.kernel.empty()) m_kernels.insert(step.kernel);
    m_steps.add("{{{}, {}, {}, {}}}", step.kernel.empty() ? "NULL" : step.kernel, first->second, step.places.size(),
                step.number);
    m_mostPlaces = std::max(m_mostPlaces, step.places.size());
  }

  void addTensor(const fusescope::Value& value) {
    const ElementType type = value.type.element;
    const Extents extents = value.type.extents().value();
    m_tensors.add("{{{}, \"{}\", {}, {}, allShapes + {}, {}}}", stringLiteral(value.name), nameOf(type),
                  static_cast<int>(type), extents.size(), m_shapes.size(), byteSize(type, elementCount(extents)));
    for (const std::int64_t size : extents) m_shapes.add("{}", size);
  }

  CArray m_places, m_steps, m_strips, m_phases, m_profiles, m_outputs, m_shapes, m_tensors;
  std::map<std::vector<RunList::Place>, int> m_firstPlaces;
  std::set<std::string> m_kernels;
  std::size_t m_mostPhases = 1;
  std::size_t m_mostPlaces = 2;
  std::int64_t m_arenaBytes = memoryAlignment;
};

}  // namespace

std::string tablesOf(const std::string& name, std::span<const PlanPtr> plans, std::span<const RunList> lists,
                     const WeightsFile& weights, std::span<const FeatureBit> features) {
  TableWriter tables;
  for (const auto& [plan, list] : std::views::zip(plans, lists)) tables.addProfile(*plan, list);
  CArray needed;
  for (const auto& [feature, leaf, subleaf, word, bit] : features)
    needed.add("{{\"{}\", {}u, {}, {}, {}}}", feature, leaf, subleaf, word, bit);
  return formatted(
      "enum {{ THREADS = {} }};\nstatic const size_t weightsSize = {};\n"
      "static const uint64_t weightsChecksum = {}u;\n{}{}",
      plans[0]->target.threads, weights.size(), weights.checksum(), needed.definedAs("Feature", "neededFeatures"),
      tables.text(name));
}

}  // namespace fusescope::cpu
