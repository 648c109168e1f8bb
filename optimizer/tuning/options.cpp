#include "optimizer/tuning/options.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "model/error.h"
#include "optimizer/operator_names.h"
#include "optimizer/option_values.h"
#include "optimizer/training/narrowing.h"
#include "optimizer/training/phases.h"

namespace fusescope {
namespace {

using namespace spelling;  // NOLINT(google-build-using-namespace): the table reads better without the prefix

std::string knobWordFrom(std::string_view text) {
  constexpr std::string_view signs = ":-_.+~";
  const std::string_view word = trimmed(text);
  const auto isAllowed = [&](unsigned char letter) { return std::isalnum(letter) || signs.contains(letter); };
  if (word.empty() || !std::ranges::all_of(word, isAllowed))
    throw badInput("'{}' is not a word of letters, digits and {}", text, signs);
  return std::string(word);
}

void setTunedChoices(Recipe& recipe, const Items& items) {
  decltype(Tuning::choices) choices;
  for (const auto& [key, value] : pairsFrom(items)) choices[knobWordFrom(key)] = knobWordFrom(value);
  recipe.tuning.choices = std::move(choices);
}

std::string rankedTypeFrom(std::string_view text) { return text == "*" ? "*" : operatorNamed(text); }

/// "IMPLEMENTATION:TYPE=N", or for a training step "IMPLEMENTATION:TYPE:PASS=N"
void setRanks(Recipe& recipe, const Items& items) {
  decltype(Tuning::ranks) ranks;
  for (const auto& [key, rank] : items | std::views::transform(pairFrom)) {
    const std::size_t colon = key.find(':');
    if (colon == std::string::npos) throw badInput("'{}' is not an implementation and a type, as in onednn:Conv", key);
    const std::string implementation = choiceFrom(key.substr(0, colon), implementationNames());
    const std::size_t second = std::min(key.find(':', colon + 1), key.size());
    const std::string type = rankedTypeFrom(trimmed(key.substr(colon + 1, second - colon - 1)));
    const std::string pass =
        second < key.size() ? ":" + choiceFrom(trimmed(key.substr(second + 1)), trainingPassNames) : "";
    ranks[formatted("{}:{}{}", implementation, type, pass)] = static_cast<int>(integerFrom(rank, INT32_MIN, INT32_MAX));
  }
  recipe.tuning.ranks = std::move(ranks);
}

template <auto Tuning::* Field>
Items itemsOfTuningPairs(const Recipe& recipe) {
  Items items;
  for (const auto& [key, value] : recipe.tuning.*Field) items.push_back(formatted("{}={}", key, value));
  return items;
}

template <bool Tuning::* Field>
Option tuningFlag(std::string_view name, std::string_view help) {
  return asFlag<&Recipe::tuning, Field>({.name = name, .help = help});
}

template <int Tuning::* Field>
Option tuningCount(std::string_view name, std::string_view help) {
  return {.name = name,
          .type = Option::Type::Integer,
          .placeholder = "N",
          .help = help,
          .get = [](const Recipe& r) { return Items{std::to_string(r.tuning.*Field)}; },
          .set = [](Recipe& r,
                    const Items& items) { r.tuning.*Field = static_cast<int>(integerFrom(items[0], 1, 1'000'000)); }};
}

}  // namespace

std::span<const std::string_view> knobKindNames() {
  static constexpr auto names =
      std::to_array<std::string_view>({"boundary", "tile", "implementation", "layout", "blocking"});
  return names;
}

std::span<const std::string_view> implementationNames() {
  static constexpr auto names =
      std::to_array<std::string_view>({"generated", "winograd-2", "winograd-4", "onednn", narrowImplementation});
  return names;
}

std::vector<Option> tuningOptions() {
  using enum Option::Type;
  std::vector<Option> all{
      {.name = "tuned",
       .type = List,
       .placeholder = "KNOB=VALUE,...",
       .help = "What planning takes in the place of its cost model's choices. Tuning fills them in.",
       .get = itemsOfTuningPairs<&Tuning::choices>,
       .set = setTunedChoices},
      tuningFlag<&Tuning::usesKnowledge>("use-knowledge",
                                         "Also takes what tuning any model on this device has found for these shapes."),
      {.name = "ranks",
       .type = List,
       .placeholder = "IMPLEMENTATION:TYPE=N,...",
       .help = "Chooses among generated, winograd-2, winograd-4 and onednn without timing them; the lowest wins: "
               "`onednn:Conv=1`, or in a training step `onednn:Conv:bwd=1`.",
       .get = itemsOfTuningPairs<&Tuning::ranks>,
       .set = setRanks},
      tuningFlag<&Tuning::smallChannels>("small-channels",
                                         "Gives convolutions of at most 4 input channels a kernel of their own."),
      tuningFlag<&Tuning::beforeRunning>("tune-first", "Tunes the model before it is run or profiled."),
      {.name = "tune-kinds",
       .type = List,
       .placeholder = "KIND,...",
       .help = "Which kinds of knobs are searched; all, if none is named.",
       .choices = {knobKindNames().begin(), knobKindNames().end()},
       .get = [](const Recipe& r) { return Items(r.tuning.kinds.begin(), r.tuning.kinds.end()); },
       .set = [](Recipe& r, const Items& items) { r.tuning.kinds = {items.begin(), items.end()}; }},
      {.name = "tune-nodes",
       .type = List,
       .placeholder = "NODE;...",
       .help = "Searches only the clusters that hold these nodes, or a block: `/layer.0/*`.",
       .separator = ';',
       .get = [](const Recipe& r) { return itemsOfNodes(r.tuning.nodes); },
       .set = [](Recipe& r, const Items& items) { r.tuning.nodes = nodesChosenFor(tunedNodeMark, items); }},
      {.name = "tune-types",
       .type = List,
       .placeholder = "TYPE,...",
       .help = "Searches only the clusters that hold these types of operators, and those of `tune-nodes`.",
       .get = [](const Recipe& r) { return Items(r.tuning.types.begin(), r.tuning.types.end()); },
       .set = [](Recipe& r, const Items& items) { r.tuning.types = {items.begin(), items.end()}; }},
      tuningFlag<&Tuning::isThorough>("tune-thorough", "Searches deeper, which takes several times as long."),
      tuningFlag<&Tuning::unevenSplits>("tune-uneven", "Also tries tiles that do not divide their axis."),
      tuningFlag<&Tuning::fewerThreads>("tune-fewer-threads",
                                        "Repeats the search for half and for a quarter of the threads."),
      tuningCount<&Tuning::mostRuns>("tune-max-runs", "The most runs that one candidate is timed for."),
      tuningCount<&Tuning::patience>("tune-patience", "Leaves a knob after this many candidates with no gain."),
      asFlag<&Recipe::debugging, &Debugging::advice>(
          {.name = "advice", .help = "Has `run` and `profile` list what costs time, and what would save it."}),
  };
  for (Option& option : all) {
    option.group = "Tuning";
    option.isOursAlone = true;
  }
  return all;
}

}  // namespace fusescope
