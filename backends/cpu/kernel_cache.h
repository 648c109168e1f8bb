#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "backends/cpu/kernel_abi.h"

namespace fusescope::cpu {

/// Compiled kernels by symbol, in memory and on disk. Safe to use from several threads and processes.
class KernelCache {
 public:
  /// With an empty folder, nothing is kept on disk.
  explicit KernelCache(std::filesystem::path folder) : m_folder(std::move(folder)) {}

  /// Calls `compile` for the object only if neither memory nor an intact file has it.
  std::shared_ptr<const KernelEntry> entry(const std::string& symbol, const std::function<std::string()>& compile,
                                           bool announce);

 private:
  struct Slot {
    std::mutex loading;
    std::shared_ptr<const KernelEntry> entry;
  };

  Slot& slotFor(const std::string& symbol);
  [[nodiscard]] std::string objectFor(const std::string& symbol, const std::function<std::string()>& compile) const;

  std::filesystem::path m_folder;
  std::mutex m_mutex;
  std::map<std::string, Slot> m_slots;
};

}  // namespace fusescope::cpu
