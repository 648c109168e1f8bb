#include "backends/cpu/kernel_cache.h"

#include "backends/cpu/loaded_object.h"
#include "backends/sealed_file.h"

namespace fusescope::cpu {

KernelCache::Slot& KernelCache::slotFor(const std::string& symbol) {
  const std::scoped_lock lock(m_mutex);
  return m_slots[symbol];
}

std::string KernelCache::objectFor(const std::string& symbol, const std::function<std::string()>& compile) const {
  if (m_folder.empty()) return compile();
  if (auto stored = readSealed(m_folder / symbol)) return std::move(*stored);
  std::string object = compile();
  writeSealed(m_folder / symbol, object);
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
