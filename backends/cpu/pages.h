#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace fusescope::cpu {

/// Zeroed memory straight from the system, in huge pages where it has them: they are quicker to touch and to walk.
class Pages {
 public:
  /// Throws if the system will not give that much.
  explicit Pages(std::int64_t bytes);

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(m_pages.get()); }

 private:
  std::shared_ptr<void> m_pages;
};

/// Memory for activations, which the regions of one model take turns with.
class Arena {
 public:
  /// May move it, and lose what it holds.
  void growTo(std::int64_t bytes) {
    if (m_pages && bytes <= m_bytes) return;
    m_pages.reset();
    m_pages = std::make_unique<Pages>(bytes);
    m_bytes = bytes;
  }
  [[nodiscard]] std::byte* data() const { return m_pages->data(); }

 private:
  std::unique_ptr<Pages> m_pages;
  std::int64_t m_bytes = 0;
};

}  // namespace fusescope::cpu
