#pragma once

#include <filesystem>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph.h"

// What the fuzzer feeds, and the ordinary tests replay. See docs/fuzzing.md.

namespace fusescope::fuzz {

using Inputs = std::vector<std::string>;
using Random = std::minstd_rand;

struct FuzzTarget {
  std::string_view name;
  /// Reads the input, and uses the result as the program would.
  void (*read)(std::string_view input) = nullptr;
  /// Valid inputs that are made by code: at least every `stride`th, where there are many.
  Inputs (*madeSeeds)(int stride) = nullptr;
  /// A change that respects the input's structure. `other` is any seed.
  std::string (*mutate)(std::string_view input, std::string_view other, Random& random) = nullptr;
  bool hasHeading = false;     ///< the first line says what the rest is
  bool takesByteNoise = true;  ///< libFuzzer's own changes are worth trying too

  /// False if it is refused with an Error that blames the input. Anything else that is thrown is a fault of ours.
  [[nodiscard]] bool accepts(std::string_view input) const;
  /// The entries of inputs/NAME.txt, which are valid, and those that are made.
  [[nodiscard]] Inputs seeds(int stride = 1) const;
  /// The entries of inputs/NAME_finds.txt.
  [[nodiscard]] Inputs finds() const;
};

std::span<const FuzzTarget> fuzzTargets();

// One file each.
FuzzTarget modelTarget();
FuzzTarget planTarget();
FuzzTarget samplesTarget();
FuzzTarget optionsTarget();
FuzzTarget storedTarget();

/// In a folder that goes with the process.
std::filesystem::path scratchPath(std::string_view name);
std::filesystem::path scratchFile(std::string_view name, std::string_view bytes);

/// The first line, and the rest.
std::pair<std::string_view, std::string_view> splitHeading(std::string_view input);

/// What options, samples and stored files are read for: a small image classifier with an open batch.
const Model& subjectModel();

}  // namespace fusescope::fuzz
