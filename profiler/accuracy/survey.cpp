#include "profiler/accuracy/survey.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "model/units.h"
#include "profiler/accuracy/tallies.h"

namespace fusescope {
namespace {

bool isOfSixteenBits(ElementType type) { return type == ElementType::Float16 || type == ElementType::BFloat16; }

/// A mask such as -3.4e38 or -1e9 does the same job as a large number of a narrower type, and the first also as minus
/// infinity. If it does not, a later node shows that.
bool isNarrowedMask(double tested, double reference) {
  if (std::abs(reference) < 1e9 || (tested < 0) != (reference < 0)) return false;
  if (reference <= -1e30) return tested <= -1e3;
  return std::abs(tested) >= 1e3 && std::abs(tested) <= largestNumberOf(ElementType::Float16);
}

/// They are made NaN in both, which every tally leaves out.
void leaveOutMasks(Reals& tested, Reals& reference) {
  if (!tested.isLike(reference)) return;
  for (std::size_t i = 0; i < reference.values.size(); ++i) {
    if (isNarrowedMask(tested.values[i], reference.values[i]))
      tested.values[i] = reference.values[i] = std::numeric_limits<double>::quiet_NaN();
  }
}

class PairingTally {
 public:
  void add(const Tensor& tested, const Tensor& reference, std::size_t sample, Pairing& pairing) {
    Reals a(tested);
    Reals b(reference);
    leaveOutMasks(a, b);
    m_difference.add(a, b);
    m_histograms.add(a, b);
    const auto [least, most] = finiteRangeOf(b.values);

    pairing.difference = m_difference.result();
    pairing.histograms = m_histograms.result();
    pairing.largest = m_histograms.largest();
    pairing.largestOfReference = std::max({pairing.largestOfReference, -least, most});
    pairing.type = tested.type();
    if (pairing.difference.notFinite > 0 && !pairing.firstNotFinite) pairing.firstNotFinite = sample;
  }

 private:
  DifferenceTally m_difference;
  HistogramsTally m_histograms;
};

std::string causeOfOverflow(const Pairing& pairing) {
  const std::string_view type = nameOf(pairing.type);
  const std::string reach = formatNumber(pairing.largestOfReference);
  if (pairing.largestOfReference > largestNumberOf(pairing.type)) {
    return formatted("overflows {}: it reaches {}, and the type ends at {}", type, reach,
                     formatNumber(largestNumberOf(pairing.type)));
  }
  return formatted("gives a NaN or an infinity in {}, where the reference reaches only {}", type, reach);
}

}  // namespace

std::vector<ValueId> variableResultsOf(const Graph& graph, bool ofAnyType) {
  std::vector<bool> varies(graph.values.size());
  for (const ValueId id : graph.inputs) varies[id] = true;
  const auto isVariable = [&](ValueId id) { return id != none && varies[id]; };
  std::vector<ValueId> results;
  for (const Node& node : graph.nodes) {
    if (std::ranges::none_of(node.inputs, isVariable) && std::ranges::none_of(node.captures, isVariable)) continue;
    for (const ValueId id : node.outputs) {
      if (id == none) continue;
      varies[id] = true;
      const TensorType& type = graph.values[id].type;
      if (type.containers.empty() && (ofAnyType || isFloat(type.element))) results.push_back(id);
    }
  }
  return results;
}

Survey::Survey(const Model& base, const Retyped& retyped, std::span<const ValueId> results)
    : base(base), tested(retyped.model) {
  const Graph& graph = *tested.graph;
  std::map<std::string_view, ValueId> byName;
  for (ValueId id = 0; id < std::ssize(graph.values); ++id) byName.emplace(graph.values[id].name, id);

  std::set<ValueId> paired;
  for (const ValueId id : results) {
    const std::string& name = base.graph->values[id].name;
    const auto found = byName.find(retyped.counterparts.contains(name) ? retyped.counterparts.at(name) : name);
    if (found == byName.end()) continue;
    pairings.push_back({found->second, id});
    paired.insert(found->second);
  }
  for (const ValueId id : variableResultsOf(graph)) {
    const Value& value = graph.values[id];
    if (!paired.contains(id) && graph.nodes[value.producer].is("Cast") && isOfSixteenBits(value.type.element))
      pairings.push_back({id});
  }
  std::ranges::stable_sort(pairings, {}, [&](const Pairing& each) { return graph.values[each.tested].producer; });
}

const Value& Survey::referenceOf(const Pairing& pairing) const {
  const Graph& graph = *tested.graph;
  if (pairing.base != none) return base.graph->values[pairing.base];
  return graph.values[graph.nodes[graph.values[pairing.tested].producer].input(0)];
}

void Survey::run(const Fetch& fetchTested, const Fetch& reference, const SampleSet& samples, std::int64_t windowBytes,
                 const std::string& stage, const Monitor& monitor) {
  std::vector<std::string> names;
  names.reserve(pairings.size());
  for (const Pairing& pairing : pairings) names.push_back(tested.graph->values[pairing.tested].name);
  const std::vector<TensorWindow> windows =
      windowsOver(names, tested, samples.at(0), windowBytes / 2);  // the references take the other half
  std::vector<PairingTally> tallies(pairings.size());
  const auto isApart = [&](const Pairing& pairing) { return reference && pairing.base != none; };

  const auto compare = [&](const TensorWindow& window, std::size_t sample) {
    const std::span part = window.of(pairings);
    std::vector<std::string> ownNames;
    std::vector<std::string> otherNames;
    for (const Pairing& pairing : part) {
      ownNames.push_back(tested.graph->values[pairing.tested].name);
      (isApart(pairing) ? otherNames : ownNames).push_back(referenceOf(pairing).name);
    }
    const std::vector<Tensor> own = fetchTested(ownNames, sample);
    const std::vector<Tensor> other = reference ? reference(otherNames, sample) : std::vector<Tensor>();
    auto nextOwn = own.begin();
    auto nextOther = other.begin();
    for (std::size_t place = window.first; Pairing& pairing : part) {
      throwIfCancelled(monitor.stop);
      const Tensor& result = *nextOwn++;
      tallies[place++].add(result, isApart(pairing) ? *nextOther++ : *nextOwn++, samples.placeOf(sample), pairing);
    }
  };
  visitWindows(windows, samples.size(), stage, monitor, compare);
}

std::vector<TensorAccuracy> Survey::tensors() const {
  std::vector<TensorAccuracy> all;
  for (const Pairing& pairing : pairings) {
    if (pairing.base == none) continue;
    const Value& value = referenceOf(pairing);
    const Node& producer = base.graph->nodes[value.producer];
    all.push_back({.name = value.name,
                   .producer = producer.label(),
                   .nodes = producer.origins,
                   .place = value.producer,
                   .isOutput = value.isOutput,
                   .type = pairing.type,
                   .accumulated = pairing.difference,
                   .histograms = pairing.histograms,
                   .largest = pairing.largest});
  }
  std::ranges::stable_sort(all, {}, &TensorAccuracy::place);
  return all;
}

std::vector<AddedError> Survey::addedErrors() const {
  std::map<std::pair<std::string, ElementType>, Difference> overflowingCasts;
  for (const Pairing& pairing : pairings) {
    if (pairing.base == none && pairing.firstNotFinite)
      overflowingCasts[{referenceOf(pairing).name, pairing.type}] = pairing.difference;
  }
  std::vector<AddedError> all;
  for (const TensorAccuracy& tensor : tensors()) {
    AddedError& added = all.emplace_back(tensor.name, tensor.nodes, tensor.accumulated);
    for (const ValueId input : base.graph->nodes[tensor.place].inputs) {
      if (input == none) continue;
      const auto cast = overflowingCasts.find({base.graph->values[input].name, tensor.type});
      if (cast != overflowingCasts.end()) added.difference = cast->second;
    }
  }
  return all;
}

std::optional<Overflow> Survey::firstOverflow() const {
  const auto first =
      std::ranges::find_if(pairings, [](const Pairing& each) { return each.firstNotFinite.has_value(); });
  if (first == pairings.end()) return std::nullopt;
  const Value& reference = referenceOf(*first);
  const Value& result = tested.graph->values[first->tested];
  // What a Cast loses is the fault of the node for which it is done.
  const bool isCast = first->base == none;
  const Node& node = isCast ? tested.graph->nodes[result.consumers.empty() ? result.producer : result.consumers[0]]
                            : base.graph->nodes[reference.producer];
  const std::string subject = isCast ? formatted("'{}', as {} reads it,", reference.name, node.label()) : node.label();
  return Overflow{reference.name, node.origins, *first->firstNotFinite,
                  formatted("{} {}", subject, causeOfOverflow(*first))};
}

double TensorAccuracy::headroom() const { return largestNumberOf(type) / largest; }

double TensorAccuracy::headroomInFp16() const { return largestNumberOf(ElementType::Float16) / largest; }

}  // namespace fusescope
