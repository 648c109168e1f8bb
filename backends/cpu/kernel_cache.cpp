// A file holds an object and then a hash of it and its symbol, so that a damaged or misplaced one is never run.
#include "backends/cpu/kernel_cache.h"

#include <optional>

#include "backends/cpu/loaded_object.h"
#include "model/error.h"
#include "model/files.h"

namespace fusescope::cpu {
namespace {

std::string sealed(const std::string& object, const std::string& symbol) {
  return object + contentHash(object + symbol);
}

std::optional<std::string> readObject(const std::filesystem::path& file, const std::string& symbol) {
  try {
    const std::string stored = readFile(file);
    const std::string object = stored.substr(0, stored.size() - contentHash("").size());
    return stored == sealed(object, symbol) ? std::optional(object) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Returns false if the disk is full or read-only, which costs only time.
bool writeObject(const std::filesystem::path& file, const std::string& object, const std::string& symbol) {
  try {
    std::error_code ignored;
    std::filesystem::create_directories(file.parent_path(), ignored);
    writeFile(file, sealed(object, symbol));
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

KernelCache::Slot& KernelCache::slotFor(const std::string& symbol) {
  const std::scoped_lock lock(m_mutex);
  return m_slots[symbol];
}

std::string KernelCache::objectFor(const std::string& symbol, const std::function<std::string()>& compile) const {
  if (m_folder.empty()) return compile();
  if (auto stored = readObject(m_folder / symbol, symbol)) return std::move(*stored);
  std::string object = compile();
  writeObject(m_folder / symbol, object, symbol);
  return object;
}

std::shared_ptr<const KernelEntry> KernelCache::entry(const std::string& symbol,
                                                      const std::function<std::string()>& compile, bool announce) {
  Slot& slot = slotFor(symbol);
  const std::scoped_lock lock(slot.loading);
  if (!slot.entry) slot.entry = loadObject(objectFor(symbol, compile), symbol, announce);
  return slot.entry;
}

}  // namespace fusescope::cpu
