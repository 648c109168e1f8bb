#include "model/format/weight_files.h"

#include <algorithm>

#include "model/paths.h"

namespace fusescope::format {
namespace {

namespace fs = std::filesystem;

bool isWithin(const fs::path& folder, const fs::path& file) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

/// Links are followed. In a Hugging Face cache, a model and its weights are both links into one other folder, so the
/// folder of the model's real file counts as its own too.
bool staysBeside(const fs::path& model, const fs::path& location) {
  if (!staysInItsFolder(location)) return false;
  std::error_code ignored;
  const fs::path folder = fs::absolute(model, ignored).parent_path();
  const fs::path target = fs::weakly_canonical(folder / location.lexically_normal(), ignored);
  return std::ranges::any_of(std::vector{fs::canonical(folder, ignored), fs::canonical(model, ignored).parent_path()},
                             [&](const fs::path& home) { return !home.empty() && isWithin(home, target); });
}

}  // namespace

Tensor mappedTensor(ElementType type, const Extents& extents, const std::shared_ptr<const MappedFile>& file,
                    std::int64_t offset) {
  const std::int64_t size = byteSize(type, elementCount(extents));
  if (offset < 0 || offset > std::ssize(file->bytes()) - size) {
    throw badInput("it is cut short: {} bytes at offset {} do not fit in its {}", size, offset, file->bytes().size());
  }
  return Tensor::lazy(type, extents, [=] {
    file->requireUnchanged();
    const std::span bytes = file->bytes().subspan(offset, size);
    // A page of a file comes in with many of its neighbours, which a bias should not keep in memory.
    constexpr std::int64_t mostCopied = 64 << 10;
    if (size > mostCopied) return Tensor::borrowed(type, extents, bytes, file);
    return Tensor::filled(type, extents, [&](std::span<std::byte> copy) { std::ranges::copy(bytes, copy.begin()); });
  });
}

Tensor unreadableTensor(ElementType type, const Extents& extents, const Error& error) {
  return Tensor::lazy(type, extents, [error]() -> Tensor { throw Error(error); });
}

WeightFiles::Entry WeightFiles::open(const std::string& location) const {
  if (m_model.empty() || !staysBeside(m_model, location)) {
    return {.fault = formatted("the weights file '{}' lies outside the model's folder", location),
            .severity = Problem::Severity::Invalid};
  }
  const fs::path path = m_model.parent_path() / fs::path(location).lexically_normal();
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) {
    return {.fault = formatted("the weights file '{}' is missing", path.string())};
  }
  try {
    auto file = std::make_shared<const MappedFile>(path);
    if (file->bytes().size() < 1024 && file->text().starts_with("version https://git-lfs")) {
      return {.fault =
                  formatted("the weights file '{}' is a Git LFS pointer; fetch it with 'git lfs pull'", path.string())};
    }
    return {.file = std::move(file)};
  } catch (const Error& error) {
    return {.fault = error.what()};
  }
}

Tensor WeightFiles::tensor(ElementType type, const Extents& extents, const std::string& location, std::int64_t offset) {
  auto [place, isNew] = m_entries.try_emplace(location);
  Entry& entry = place->second;
  if (isNew) entry = open(location);
  try {
    if (entry.file) return mappedTensor(type, extents, entry.file, offset);
  } catch (const Error& error) {
    entry.fault = formatted("the weights file '{}': {}", location, error.what());
  }
  return unreadableTensor(type, extents, badInput("{}", entry.fault));
}

std::vector<fs::path> WeightFiles::locations() const {
  std::vector<fs::path> locations;
  for (const auto& [location, entry] : m_entries) {
    if (entry.file) locations.push_back(fs::path(location).lexically_normal());
  }
  return locations;
}

std::vector<Problem> WeightFiles::problems() const {
  std::vector<Problem> problems;
  for (const auto& [location, entry] : m_entries) {
    if (!entry.fault.empty()) problems.push_back({.severity = entry.severity, .message = entry.fault});
  }
  return problems;
}

}  // namespace fusescope::format
