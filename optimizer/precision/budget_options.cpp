#include "optimizer/precision/budget_options.h"

#include <algorithm>
#include <array>

#include "model/error.h"
#include "optimizer/option_values.h"
#include "optimizer/precision/measures.h"

namespace fusescope {
namespace {

using namespace spelling;  // NOLINT(google-build-using-namespace): the table reads better without the prefix

/// Those that have an option of their own name.
constexpr auto usualMeasures = std::to_array<std::string_view>({"max-error", "atol", "rtol"});
constexpr auto statisticNames = std::to_array<std::string_view>({"elemwise", "max", "mean", "median", "quantile"});

/// "OUTPUT:REST" or "REST". An output's name may hold colons.
std::pair<std::string, std::string> outputAndRest(std::string_view item) {
  const std::size_t colon = item.rfind(':');
  if (colon == std::string_view::npos) return {"", std::string(item)};
  return {std::string(trimmed(item.substr(0, colon))), std::string(trimmed(item.substr(colon + 1)))};
}

std::string forOutput(const std::string& output, const std::string& rest) {
  return output.empty() ? rest : formatted("{}:{}", output, rest);
}

void setBound(ErrorBudget& budget, const std::string& measure, const std::string& output, std::string_view text) {
  const double bound = amountFrom(text);
  if (budgetMeasureNamed(measure).isLeast && measure != "sqnr" && bound > 1)
    throw badInput("{} is at most 1, so it cannot reach {}", measure, bound);
  budget.bounds[measure][output] = bound;
}

template <std::size_t Place>
Option usualBound(std::string_view help) {
  return {.name = usualMeasures[Place],
          .type = Option::Type::List,
          .placeholder = "[OUTPUT:]E;...",
          .help = help,
          .separator = ';',
          .get =
              [](const Recipe& r) {
                Items items;
                const auto bounds = r.budget.bounds.find(std::string(usualMeasures[Place]));
                if (bounds == r.budget.bounds.end()) return items;
                for (const auto& [output, bound] : bounds->second)
                  items.push_back(forOutput(output, formatted("{}", bound)));
                return items;
              },
          .set =
              [](Recipe& r, const Items& items) {
                const std::string measure(usualMeasures[Place]);
                r.budget.bounds.erase(measure);
                for (const std::string& item : items) {
                  const auto [output, bound] = outputAndRest(item);
                  setBound(r.budget, measure, output, bound);
                }
              }};
}

Items itemsOfOtherBounds(const Recipe& recipe) {
  Items items;
  for (const auto& [measure, bounds] : recipe.budget.bounds) {
    if (std::ranges::contains(usualMeasures, measure)) continue;
    for (const auto& [output, bound] : bounds) items.push_back(forOutput(output, formatted("{}={}", measure, bound)));
  }
  return items;
}

void setOtherBounds(Recipe& recipe, const Items& items) {
  std::erase_if(recipe.budget.bounds,
                [](const auto& entry) { return !std::ranges::contains(usualMeasures, entry.first); });
  for (const std::string& item : items) {
    const auto [output, setting] = outputAndRest(item);
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) throw badInput("'{}' is not a bound such as top1=0.99", item);
    setBound(recipe.budget, normalized(trimmed(setting.substr(0, equals))), output, setting.substr(equals + 1));
  }
}

}  // namespace

std::vector<Option> budgetOptions() {
  using enum Option::Type;
  std::vector<Option> all{
      usualBound<0>("Bounds an output's largest difference, over the reference's largest magnitude; 0.01 for an "
                    "output that has no other bound."),
      usualBound<1>("An element fails if its difference is over this, and its relative one is over `rtol`."),
      usualBound<2>("Likewise. Where only one of the two is given, the other is 1e-5."),
      {.name = "error-statistic",
       .type = List,
       .placeholder = "[OUTPUT:]NAME;...",
       .help = "What `atol` and `rtol` bound: elemwise, or the differences' max, mean, median or quantile (0.99).",
       .separator = ';',
       .get =
           [](const Recipe& r) {
             Items items;
             for (const auto& [output, name] : r.budget.statistics) items.push_back(forOutput(output, name));
             return items;
           },
       .set =
           [](Recipe& r, const Items& items) {
             r.budget.statistics.clear();
             for (const std::string& item : items) {
               const auto [output, name] = outputAndRest(item);
               r.budget.statistics[output] = choiceFrom(name, statisticNames);
             }
           }},
      {.name = "budget",
       .type = List,
       .placeholder = "[OUTPUT:]MEASURE=BOUND;...",
       .help = "Other bounds: the most channel-error, or the least cosine, sqnr, top1, topK, mask-iou or boxes.",
       .separator = ';',
       .get = itemsOfOtherBounds,
       .set = setOtherBounds},
      asFlag<&Recipe::budget, &ErrorBudget::infinitiesAreEqual>(
          {.name = "equal-infinities",
           .help = "Lets the reference's outputs have infinities, which the tested ones must then have too."}),
  };
  for (Option& option : all) option.group = "Precision";
  return all;
}

}  // namespace fusescope
