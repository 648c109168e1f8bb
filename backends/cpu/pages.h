#pragma once

#include <cstddef>
#include <cstdint>

namespace fusescope::cpu {

/// Zeroed memory straight from the system, in huge pages where it has them: they are quicker to touch and to walk.
class Pages {
 public:
  /// Throws if the system will not give that much.
  explicit Pages(std::int64_t bytes);
  ~Pages();
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  [[nodiscard]] std::byte* data() const { return m_data; }

 private:
  std::size_t m_bytes;
  std::byte* m_data;
};

}  // namespace fusescope::cpu
