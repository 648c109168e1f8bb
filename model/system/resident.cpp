#include "model/system/resident.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <charconv>
#include <map>
#include <mutex>
#include <ranges>

#include "model/error.h"
#include "model/system/files.h"

#undef MAP_TYPE  // of <sys/mman.h>; in a unity build it would break ONNX's parser

namespace fusescope {
namespace {

struct Mappings {
  std::mutex mutex;
  std::map<std::uintptr_t, std::span<const std::byte>> byAddress;
};

Mappings& mappings() {
  static auto* const all = new Mappings;  // never destroyed, as static objects may hold files
  return *all;
}

std::uintptr_t leadingNumber(std::string_view text, int base) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  std::uintptr_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

std::shared_ptr<void> mappedPages(std::size_t bytes, int flags) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  return {pages, [bytes](void* block) { munmap(block, bytes); }};
}

}  // namespace

std::int64_t residentBytes() try {
  const std::string regions = readFile("/proc/self/smaps");
  const std::scoped_lock lock(mappings().mutex);
  std::int64_t kibibytes = 0;
  std::string_view counted;
  for (const auto part : std::views::split(regions, '\n')) {
    const std::string_view line(part);
    if (line.find('-') < line.find(' ')) {  // a region starts: "7f00a000-7f00c000 rw-p ..."
      const bool isShared = line.substr(line.find(' '), 5).ends_with('s');
      counted = isShared || mappings().byAddress.contains(leadingNumber(line, 16)) ? "Rss:" : "Anonymous:";
    } else if (line.starts_with(counted)) {
      kibibytes += static_cast<std::int64_t>(leadingNumber(line.substr(counted.size()), 10));
    }
  }
  return 1024 * kibibytes;
} catch (const Error&) {
  return 0;
}

void releaseIdleMemory() {
  malloc_trim(0);
  const std::scoped_lock lock(mappings().mutex);
  for (const std::span bytes : mappings().byAddress | std::views::values)
    madvise(const_cast<std::byte*>(bytes.data()), bytes.size(), MADV_DONTNEED);
}

std::shared_ptr<void> ownPages(std::size_t bytes) { return mappedPages(bytes, MAP_POPULATE); }

std::shared_ptr<void> untouchedPages(std::size_t bytes, std::size_t hugeBytes) {
  std::shared_ptr<void> pages = mappedPages(bytes, 0);
  if (pages) madvise(pages.get(), hugeBytes, MADV_HUGEPAGE);
  return pages;
}

void makeResident(std::span<const std::byte> bytes) {
  for (const volatile std::byte& first : bytes | std::views::stride(getpagesize())) std::ignore = std::byte{first};
}

void noteMapping(std::span<const std::byte> bytes) {
  const std::scoped_lock lock(mappings().mutex);
  mappings().byAddress[reinterpret_cast<std::uintptr_t>(bytes.data())] = bytes;
}

void forgetMapping(std::span<const std::byte> bytes) {
  const std::scoped_lock lock(mappings().mutex);
  mappings().byAddress.erase(reinterpret_cast<std::uintptr_t>(bytes.data()));
}

}  // namespace fusescope
