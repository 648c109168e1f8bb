#include "optimizer/importers/open_sizes.h"

#include <algorithm>
#include <array>

#include "model/error.h"
#include "optimizer/input_options.h"
#include "optimizer/option_values.h"

namespace fusescope::importing {
namespace {

/// Each group has a size for each of `dimensions`, or else for each open dimension in turn.
void importProfiles(Recipe& recipe, const std::vector<std::string_view>& groups,
                    std::span<const char* const> dimensions) {
  if (groups.size() < 2 || groups.size() > mostShapeProfiles)
    throw badInput("it takes 2 to {} profiles", mostShapeProfiles);
  std::vector<ShapeProfile> profiles;
  for (const std::string_view group : groups) {
    const std::vector<std::string_view> sizes = spelling::partsOf(group, ',');
    const std::size_t wanted = !dimensions.empty() ? dimensions.size() : spelling::partsOf(groups[0], ',').size();
    if (sizes.size() != wanted || sizes.empty()) throw badInput("'{}' does not have {} sizes", group, wanted);
    ShapeProfile profile;
    for (const std::string_view size : sizes) {
      profile.emplace_back(dimensions.empty() ? "" : dimensions[profile.size()],
                           spelling::integerFrom(size, 1, INT32_MAX));
    }
    if (std::ranges::contains(profiles, profile)) throw badInput("'{}' is there twice", group);
    profiles.push_back(std::move(profile));
  }
  const std::vector<ShapeProfile>& earlier = recipe.shaping.profiles;
  if (!earlier.empty() && earlier[0][0].first != profiles[0][0].first) {
    throw badInput("there are shape profiles already; the options that give them exclude one another");
  }
  recipe.shaping.profiles = std::move(profiles);
}

}  // namespace

void importBatchSizes(Recipe& recipe, std::string_view text) {
  importProfiles(recipe, spelling::partsOf(text, ','), std::array{"*:N"});
}

void importImageSizes(Recipe& recipe, std::string_view text) {
  importProfiles(recipe, spelling::partsOf(text, ';'), std::array{"*:H", "*:W"});
}

void importSizeGroups(Recipe& recipe, std::string_view text) {
  importProfiles(recipe, spelling::partsOf(text, ';'), {});
}

void importVariableDimensions(Recipe& recipe, std::string_view text) {
  Option::Items items;
  for (const std::string_view part : spelling::partsOf(text, ',')) {
    const bool isSize = part.find_first_not_of("0123456789") == std::string_view::npos;
    items.emplace_back(isSize ? part : spelling::flagFrom(part) ? "open" : "fixed");
  }
  findOption("fix-dims")->assign(recipe, items);
}

}  // namespace fusescope::importing
