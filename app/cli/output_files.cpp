#include "app/cli/output_files.h"

#include <algorithm>
#include <array>

#include "app/cli/loading.h"
#include "model/paths.h"
#include "profiler/samples/sample_files.h"

namespace fusescope::cli {
namespace {

namespace fs = std::filesystem;

struct Source {
  std::string_view flag;
  std::string_view role;
};

constexpr std::array<Source, 13> sources{{{"MODEL", "the model"},
                                          {"DESCRIPTION", "the description"},
                                          {"A", "the model"},
                                          {"B", "the model"},
                                          {"--inputs", "a sample"},
                                          {"--golden", "the reference"},
                                          {"--against", "the outputs under test"},
                                          {"--recipe", "the recipe"},
                                          {"--workspace", "the workspace"},
                                          {"WORKSPACE", "the workspace"},
                                          {"--baseline", "the baseline's workspace"},
                                          {"--import-profile", "the imported profile"},
                                          {"--colour-csv", "the table of colours"}}};

/// Whether the output is the source under any name, or a model or a sample in it if that is a folder.
bool wouldReplace(const fs::path& output, const fs::path& source) {
  constexpr std::array<std::string_view, 9> readFromFolders{".onnx", ".pb",  ".npy",  ".npz", ".bin",
                                                            ".png",  ".jpg", ".jpeg", ".bmp"};
  std::error_code unreadable;
  const fs::path target = fs::weakly_canonical(fs::absolute(output), unreadable);
  const fs::path origin = fs::weakly_canonical(fs::absolute(source), unreadable);
  if (target.empty() || origin.empty() || fs::is_other(target)) return false;
  if (!fs::is_directory(origin)) return target == origin;
  return fs::exists(target) && std::ranges::mismatch(origin, target).in1 == origin.end() &&
         std::ranges::contains(readFromFolders, extensionOf(target));
}

bool isAnUpdate(const Arguments& arguments, std::string_view flag, const Source& source, const fs::path& file) {
  if (source.flag == "--baseline") return !isWorkspaceFile(file);
  if (source.flag == "--recipe")
    return flag == "--save-recipe" || (flag == "--output" && arguments.command->name == "tune");
  return source.flag == "MODEL" && flag == "--output" && arguments.command->name == "optimize";
}

void requireNoSource(const Arguments& arguments, std::string_view flag, const fs::path& file) {
  for (const Source& source : sources) {
    for (const std::string& text : arguments.list(source.flag)) {
      const fs::path path = source.flag == "--inputs" ? splitSource(text).second : fs::path(text);
      if (!path.empty() && wouldReplace(file, path) && !isAnUpdate(arguments, flag, source, file))
        throw badInput("{} {} would overwrite {}; give another name", flag, file.string(), source.role);
    }
  }
}

}  // namespace

void requireSafeOutputs(const Arguments& arguments) {
  for (const Flag& flag : flagsOf(*arguments.command)) {
    if (flag.writes != Flag::Writes::OneFile && flag.writes != Flag::Writes::FilePerModel) continue;
    for (const std::string& file : arguments.list(flag.key())) {
      requireFolderOf(file);
      requireNoSource(arguments, flag.key(), file);
    }
  }
}

}  // namespace fusescope::cli
