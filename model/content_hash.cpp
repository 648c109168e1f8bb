#include "model/content_hash.h"

#include <xxhash.h>

#include "model/text.h"

namespace fusescope {

std::string contentHash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace fusescope
