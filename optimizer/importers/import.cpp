#include "optimizer/importers/import.h"

#include <ranges>

#include "optimizer/option_values.h"

namespace fusescope {

const Model& Import::model() const {
  if (!modelSource) throw badInput("it names parts of a model, so it needs one");
  return modelSource();
}

std::filesystem::path Import::file() const {
  if (!modelSource) throw badInput("it reads a file, so a recipe cannot hold it; give it as an option");
  return value;
}

const std::string* Import::valueOf(std::string_view name) const {
  for (const Setting& setting : settings | std::views::reverse) {
    if (spelling::normalized(setting.name) == spelling::normalized(name)) return &setting.value;
  }
  return nullptr;
}

}  // namespace fusescope
