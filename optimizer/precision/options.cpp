#include "optimizer/precision/options.h"

#include <array>
#include <cmath>
#include <ranges>

#include "model/error.h"
#include "optimizer/option_values.h"
#include "optimizer/precision/channel_means.h"
#include "optimizer/precision/choices.h"

namespace fusescope {
namespace {

using namespace spelling;  // NOLINT(google-build-using-namespace): the table reads better without the prefix
using Words = std::span<const std::string_view>;

constexpr auto mathNames = std::to_array<std::string_view>({"exact", "fast"});
constexpr auto sumNames = std::to_array<std::string_view>({"wide", "narrow"});
constexpr auto mixNames = std::to_array<std::string_view>({"lower", "keep", "follow"});
constexpr auto edgeTypeNames =
    std::to_array<std::string_view>({"float32", "float16", "bfloat16", "float64", "int8", "uint8", "int16", "uint16",
                                     "int32", "uint32", "int64", "uint64"});
constexpr std::size_t floatEdgeTypes = 4;

std::map<std::string, std::string> pairsOfChoices(const Items& items, Words choices) {
  std::map<std::string, std::string> pairs = pairsFrom(items);
  for (auto& [key, value] : pairs) value = choiceFrom(value, choices);
  return pairs;
}

/// Of types of operators that differ only in their letter case, the last counts.
std::map<std::string, std::string> choicesByType(const Items& items, Words choices) {
  std::map<std::string, std::string> pairs;
  for (const auto& [type, choice] : items | std::views::transform(pairFrom)) {
    std::erase_if(pairs, [&](const auto& earlier) { return normalized(earlier.first) == normalized(type); });
    pairs[type] = choiceFrom(choice, choices);
  }
  return pairs;
}

/// "NAME=LEAST:MOST", and perhaps ":MEANS"
std::map<std::string, ValueRange> rangesFrom(const Items& items) {
  std::map<std::string, ValueRange> ranges;
  for (const auto& [name, text] : pairsFrom(items)) {
    const auto boundFrom = [&](std::string_view part) {
      const float bound = wholeTextAs<float>(trimmed(part)).value_or(NAN);
      if (!std::isfinite(bound)) throw badInput("'{}' is not a range such as -1.5:6", text);
      return bound;
    };
    auto parts = text | std::views::split(':') | std::ranges::to<std::vector<std::string>>();
    parts.resize(3);
    const ValueRange range{boundFrom(parts[0]), boundFrom(parts[1]), parts[2]};
    std::ignore = meansFromLetters(range.means);
    if (range.least > range.most) throw badInput("the range of '{}' ends before it starts", name);
    ranges[name] = range;
  }
  return ranges;
}

Items itemsOfRanges(const std::map<std::string, ValueRange>& ranges) {
  Items items;
  for (const auto& [name, range] : ranges)
    items.push_back(
        formatted("{}={}:{}{}{}", name, range.least, range.most, range.means.empty() ? "" : ":", range.means));
  return items;
}

/// Ranges that were found in another way are dropped, so that calibration finds them again.
template <class Setting>
void changeCalibration(Recipe& recipe, Setting Calibration::* setting, const Setting& value) {
  Calibration& calibration = recipe.precisions.calibration;
  if (std::exchange(calibration.*setting, value) != value) calibration.ranges.clear();
}

template <Layered Precisions::* Field>
Words choicesOf() {
  return Field == &Precisions::types ? precisionNames() : Field == &Precisions::math ? mathNames : Words(sumNames);
}

/// The options for the whole model, for types of operators and for nodes, in this order.
template <Layered Precisions::* Field>
std::array<Option, 3> layers(const std::array<std::string_view, 3>& names,
                             const std::array<std::string_view, 3>& helps) {
  constexpr bool isOursAlone = Field != &Precisions::types;
  const Words choices = choicesOf<Field>();
  return {
      {{.name = names[0],
        .placeholder = "NAME",
        .help = helps[0],
        .choices = {choices.begin(), choices.end()},
        .isOursAlone = isOursAlone,
        .get = [](const Recipe& r) { return Items{(r.precisions.*Field).all}; },
        .set = [](Recipe& r, const Items& items) { (r.precisions.*Field).all = items[0]; }},
       {.name = names[1],
        .type = Option::Type::List,
        .placeholder = "TYPE=NAME,...",
        .help = helps[1],
        .isOursAlone = isOursAlone,
        .get = [](const Recipe& r) { return itemsOf((r.precisions.*Field).byType); },
        .set = [](Recipe& r,
                  const Items& items) { (r.precisions.*Field).byType = choicesByType(items, choicesOf<Field>()); }},
       {.name = names[2],
        .type = Option::Type::List,
        .placeholder = "NAME@NODE;...",
        .help = helps[2],
        .separator = ';',
        .isOursAlone = isOursAlone,
        .get = [](const Recipe& r) { return itemsOf((r.precisions.*Field).byNode); },
        .set = [](Recipe& r,
                  const Items& items) { (r.precisions.*Field).byNode = nodeChoicesFrom(items, choicesOf<Field>()); }}}};
}

std::vector<Option> typeOptions() {
  using enum Option::Type;
  return {
      {.name = "keep-precision-at",
       .type = List,
       .placeholder = "NODE;...",
       .help = "Spares these nodes from `precision`, though not from `precision-of`.",
       .separator = ';',
       .get = [](const Recipe& r) { return itemsOfNodes(r.precisions.keptNodes); },
       .set = [](Recipe& r, const Items& items) { r.precisions.keptNodes = nodesChosenFor("own", items); }},
      {.name = "keep-precision-of",
       .type = List,
       .placeholder = "TYPE,...",
       .help = "Spares these types of operators from `precision`.",
       .get = [](const Recipe& r) { return Items(r.precisions.keptTypes.begin(), r.precisions.keptTypes.end()); },
       .set = [](Recipe& r, const Items& items) { r.precisions.keptTypes = {items.begin(), items.end()}; }},
      {.name = "precision-scope",
       .placeholder = "NAME",
       .help = "What `precision` applies to: all nodes, convolutions and products, or what the mixed lists allow.",
       .choices = {"all", "matrix", "mixed"},
       .get = [](const Recipe& r) { return Items{r.precisions.scope}; },
       .set = [](Recipe& r, const Items& items) { r.precisions.scope = items[0]; }},
      {.name = "mix",
       .type = List,
       .placeholder = "TYPE=lower|keep|follow,...",
       .help = "Changes the mixed lists: an operator is lowered, is kept, or follows what it reads.",
       .get = [](const Recipe& r) { return itemsOf(r.precisions.mix); },
       .set = [](Recipe& r, const Items& items) { r.precisions.mix = choicesByType(items, mixNames); }},
      {.name = "input-types",
       .type = List,
       .placeholder = "NAME=TYPE;...",
       .help = "Has the caller give inputs in another float type; `*=float16` is for all of floats.",
       .separator = ';',
       .get = [](const Recipe& r) { return itemsOf(r.edits.inputTypes); },
       .set =
           [](Recipe& r, const Items& items) {
             r.edits.inputTypes = pairsOfChoices(items, Words(edgeTypeNames).first(floatEdgeTypes));
           }},
      {.name = "output-types",
       .type = List,
       .placeholder = "NAME=TYPE;...",
       .help = "Casts outputs to another type; `*=float16` is for all of floats.",
       .separator = ';',
       .get = [](const Recipe& r) { return itemsOf(r.edits.outputTypes); },
       .set = [](Recipe& r, const Items& items) { r.edits.outputTypes = pairsOfChoices(items, edgeTypeNames); }},
  };
}

std::vector<Option> quantizationOptions() {
  using enum Option::Type;
  return {
      {.name = "scales",
       .placeholder = "KIND",
       .help = "Whether int8 activations have calibrated scales or find theirs in each run; auto calibrates round "
               "convolutions.",
       .choices = {"auto", "static", "dynamic"},
       .get = [](const Recipe& r) { return Items{r.precisions.scales}; },
       .set = [](Recipe& r, const Items& items) { r.precisions.scales = items[0]; }},
      {.name = "weight-range",
       .placeholder = "NAME",
       .help = "Reduced keeps int8 weights to 7 bits, for runtimes that saturate on x86 without VNNI.",
       .choices = {"full", "reduced"},
       .get = [](const Recipe& r) { return Items{r.precisions.weightRange}; },
       .set = [](Recipe& r, const Items& items) { r.precisions.weightRange = items[0]; }},
      {.name = "block-size",
       .type = Integer,
       .placeholder = "N",
       .help = "How many weights share a scale in int4-weights.",
       .get = [](const Recipe& r) { return Items{std::to_string(r.precisions.blockSize)}; },
       .set = [](Recipe& r,
                 const Items& items) { r.precisions.blockSize = static_cast<int>(integerFrom(items[0], 2, 65536)); }},
      asFlag<&Recipe::precisions, &Precisions::sparsity>(
          {.name = "sparsity",
           .help = "Keeps weights packed that have two zeros in every four. It prunes nothing.",
           .isOursAlone = true}),
      {.name = "calibration",
       .placeholder = "METHOD",
       .help = "How a tensor's range is chosen from the values that it takes.",
       .choices = {"mse", "min-max", "percentile", "entropy"},
       .get = [](const Recipe& r) { return Items{r.precisions.calibration.method}; },
       .set = [](Recipe& r, const Items& items) { changeCalibration(r, &Calibration::method, items[0]); }},
      {.name = "percentile",
       .placeholder = "PERCENT",
       .help = "The share of the values that a range covers with that method.",
       .get = [](const Recipe& r) { return Items{formatted("{}", r.precisions.calibration.percentile)}; },
       .set =
           [](Recipe& r, const Items& items) {
             const double percent = amountFrom(items[0]);
             if (percent <= 50 || percent > 100) throw badInput("'{}' is not over 50 and at most 100", items[0]);
             changeCalibration(r, &Calibration::percentile, percent);
           }},
      {.name = "calibration-inputs",
       .type = List,
       .placeholder = "PATH;...",
       .help = "The samples to calibrate on, if they are not those of `--inputs`.",
       .separator = ';',
       .get = [](const Recipe& r) { return r.precisions.calibration.sources; },
       .set = [](Recipe& r, const Items& items) { changeCalibration(r, &Calibration::sources, items); }},
      {.name = "ranges",
       .type = List,
       .placeholder = "TENSOR=LEAST:MOST;...",
       .help = "The ranges of int8 activations. Calibration fills in those that are missing.",
       .separator = ';',
       .get = [](const Recipe& r) { return itemsOfRanges(r.precisions.calibration.ranges); },
       .set = [](Recipe& r, const Items& items) { r.precisions.calibration.ranges = rangesFrom(items); }},
      {.name = "calibrated-on",
       .type = Integer,
       .placeholder = "N",
       .help = "How many real samples those ranges come from; 0 for generated inputs. Calibration sets it.",
       .get = [](const Recipe& r) { return Items{std::to_string(r.precisions.calibration.samples)}; },
       .set =
           [](Recipe& r, const Items& items) {
             r.precisions.calibration.samples = static_cast<int>(integerFrom(items[0], 0, INT32_MAX));
           }},
  };
}

}  // namespace

std::vector<Option> precisionOptions() {
  std::vector<Option> all;
  all.append_range(layers<&Precisions::types>(
      {"precision", "precision-of", "precision-at"},
      {"What the model computes in.", "The precision of all operators of a type: `Softmax=fp32`.",
       "The precision of a node, by its name or index, or of a block: `fp32@/layer.0/*`."}));
  all.append_range(typeOptions());
  all.append_range(quantizationOptions());
  all.append_range(
      layers<&Precisions::math>({"math", "math-of", "math-at"},
                                {"Whether functions such as exp, erf and tanh are exact or fast.",
                                 "Likewise for a type of operator: `Erf=fast`.", "Likewise for a node or a block."}));
  all.append_range(layers<&Precisions::sums>(
      {"sums", "sums-of", "sums-at"},
      {"Whether 16-bit nodes add up in fp32 or in their own type, as some devices do.",
       "Likewise for a type of operator: `MatMul=narrow`.", "Likewise for a node or a block."}));
  for (Option& option : all) option.group = "Precision";
  return all;
}

}  // namespace fusescope
