// What libFuzzer calls: `fuzz --target=NAME [--seed-into=FOLDER] ARGS...`. It passes over flags with two dashes.

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "model/content_hash.h"
#include "model/system/files.h"
#include "tests/fuzz/targets/mutations.h"

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): the declarations are libFuzzer's
extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t room);

namespace fusescope::fuzz {
namespace {

const FuzzTarget* chosenTarget = nullptr;

std::string_view flagIn(std::span<char*> words, std::string_view start) {
  const auto found = std::ranges::find_if(words, [&](std::string_view word) { return word.starts_with(start); });
  return found == words.end() ? "" : *found + start.size();
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::span words(*arguments, *count);
  const auto found = std::ranges::find(fuzzTargets(), flagIn(words, "--target="), &FuzzTarget::name);
  if (found == fuzzTargets().end()) {
    std::cerr << "give --target= one of " << joined(fuzzTargets(), ", ", [](auto& each) { return each.name; }) << '\n';
    std::exit(2);
  }
  chosenTarget = &*found;
  setenv("FUSESCOPE_CACHE", scratchPath("cache").c_str(), 1);
  if (const std::filesystem::path folder = flagIn(words, "--seed-into="); !folder.empty()) {
    std::filesystem::create_directories(folder);
    for (const std::string& seed : found->seeds()) writeFile(folder / contentHash(seed), seed);
    std::exit(0);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  std::ignore = chosenTarget->accepts({data, size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t room, unsigned seed) {
  static const Inputs seeds = chosenTarget->seeds();
  Random random(seed);
  const std::size_t kept = chosenTarget->hasHeading ? size - splitHeading({data, size}).second.size() : 0;
  if (kept >= room) return room;
  if (chosenTarget->takesByteNoise && below(2, random) == 0)
    return kept + LLVMFuzzerMutate(data + kept, std::min(size, room) - kept, room - kept);
  return kept +
         chosenTarget->mutate({data + kept, size - kept}, anyOf(seeds, random), random).copy(data + kept, room - kept);
}

}  // namespace fusescope::fuzz
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
