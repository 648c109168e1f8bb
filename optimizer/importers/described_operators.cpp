#include "optimizer/importers/described_operators.h"

#include <algorithm>
#include <ranges>

#include "model/content_hash.h"
#include "model/onnx_file.h"
#include "model/system/files.h"
#include "model/text_file.h"
#include "optimizer/cache_limit.h"
#include "optimizer/importers/operators/translation.h"
#include "optimizer/importers/option_file.h"
#include "optimizer/option_values.h"

namespace fusescope {

bool describesOperators(const std::filesystem::path& file) {
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(file, unreadable)) return false;
  const std::string start = startOfText(MappedFile(file).text());
  return spelling::trimmed(start).find_first_of("[/") == 0 && start.contains('{');  // the second starts a comment
}

void DescribedModel::addRangesTo(Recipe& recipe) const {
  for (const OpenShape& shape : open) {
    if (!std::ranges::contains(recipe.shaping.open, shape.input, &OpenShape::input))
      recipe.shaping.open.push_back(shape);
  }
}

DescribedModel writeDescribedModel(const std::filesystem::path& description) {
  DescribedModel described;
  Model model;
  importing::readText(description, [&](std::string_view text) {
    const std::vector<importing::DescribedOperator> operators = importing::operatorsDescribedBy(text);
    importing::Assembly assembly(operators.size() > 1);
    for (const auto& [place, each] : std::views::enumerate(operators)) {
      try {
        assembly.begin(each);
        translateOperator(assembly, described.warnings);
      } catch (const Error& error) {
        throw badInput("operator {}, '{}': {}", place + 1, each.node.op, error.what());
      }
    }
    model = assembly.finished();
    described.open = assembly.openShapes();
  });

  const std::filesystem::path folder =
      cacheFolder() / "operators" / contentHash(std::filesystem::absolute(description).lexically_normal().string());
  makeFolder(folder);
  described.file = folder / description.filename().replace_extension(".onnx");
  writeModel(model, described.file);
  std::error_code ignored;
  noteCacheWrite(folder.parent_path(), static_cast<std::int64_t>(std::filesystem::file_size(described.file, ignored)));
  return described;
}

}  // namespace fusescope
