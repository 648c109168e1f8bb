#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

// The memory that this process really holds.

namespace fusescope {

/// Its heap and its other private pages, and the pages of its MappedFiles. Not its code. 0 if the system does not say.
std::int64_t residentBytes();

/// Gives back what the heap has free, and the pages of all MappedFiles, which come in again when they are read.
void releaseIdleMemory();

/// Zeroed pages that go straight back to the system when they are let go of, as a thread's heap's do not. Null if
/// there are none.
std::shared_ptr<void> ownPages(std::size_t bytes);

constexpr std::size_t hugePageBytes = 2 << 20;
/// As ownPages(), but they come in as they are touched, and the first `hugeBytes` are huge ones if the system has
/// those.
std::shared_ptr<void> untouchedPages(std::size_t bytes, std::size_t hugeBytes);

/// Reads a byte of each page.
void makeResident(std::span<const std::byte> bytes);

// For MappedFile.
void noteMapping(std::span<const std::byte> bytes);
void forgetMapping(std::span<const std::byte> bytes);

}  // namespace fusescope
