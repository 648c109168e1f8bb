#include "optimizer/debug_folder.h"

#include <filesystem>

#include "model/text.h"

namespace fusescope {

std::optional<std::string> confineDebugFolder(Recipe& recipe) {
  namespace fs = std::filesystem;
  const Debugging usual;
  if (recipe.debugging.folder == usual.folder) return {};
  std::error_code unreadable;  // the way is then empty
  const fs::path way = fs::relative(fs::absolute(recipe.debugging.folder, unreadable), unreadable);  // follows links
  if (!way.empty() && *way.begin() != "." && *way.begin() != "..") return {};
  return formatted("the file's debug-dir '{}' is not below the working folder, so '{}' takes its place",
                   std::exchange(recipe.debugging.folder, usual.folder), usual.folder);
}

}  // namespace fusescope
