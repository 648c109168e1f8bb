#include "backends/sealed_file.h"

#include "model/content_hash.h"
#include "model/error.h"
#include "model/system/files.h"
#include "optimizer/cache_limit.h"

namespace fusescope {
namespace {

std::string sealed(const std::string& contents, const std::filesystem::path& file) {
  return contents + contentHash(contents + file.filename().string());
}

}  // namespace

std::optional<std::string> readSealed(const std::filesystem::path& file) {
  try {
    const std::string stored = readFile(file);
    const std::string contents = stored.substr(0, stored.size() - contentHash("").size());
    if (stored != sealed(contents, file)) return std::nullopt;
    noteCacheUse(file);
    return contents;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool writeSealed(const std::filesystem::path& file, const std::string& contents, std::int64_t usualLimit) {
  try {
    std::error_code ignored;
    std::filesystem::create_directories(file.parent_path(), ignored);
    writeFile(file, sealed(contents, file));
    noteCacheWrite(file.parent_path(), std::ssize(contents), usualLimit);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace fusescope
