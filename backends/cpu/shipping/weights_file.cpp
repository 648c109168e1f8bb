#include "backends/cpu/shipping/weights_file.h"

#include <cstring>

#include "model/content_hash.h"
#include "optimizer/schedule.h"

namespace fusescope::cpu {

WeightsFile::WeightsFile(const std::filesystem::path& file) : m_file(file) {
  add(asBytes("Weights of a library compiled by Fusescope\n"));
}

std::int64_t WeightsFile::add(std::span<const std::byte> bytes) {
  const std::string_view text = asText(bytes);
  const auto [entry, isNew] = m_offsets.try_emplace(contentHash(text), m_size);
  if (!isNew) return entry->second;
  const std::size_t whole = text.size() / memoryAlignment * memoryAlignment;
  std::string rest(text.substr(whole));
  rest.resize(memoryAlignment);
  append(text.substr(0, whole));
  append(rest);
  return entry->second;
}

// The runtime has the other end of this checksum.
void WeightsFile::append(std::string_view words) {
  for (std::size_t at = 0; at < words.size(); at += sizeof m_checksum) {
    std::uint64_t word = 0;
    std::memcpy(&word, &words[at], sizeof word);
    m_checksum = (m_checksum ^ word) * 0x9e3779b97f4a7c15;
    m_checksum ^= m_checksum >> 32;
  }
  m_file.write(words);
  m_size += std::ssize(words);
}

}  // namespace fusescope::cpu
