#pragma once

#include <array>
#include <filesystem>
#include <string_view>

#include "model/graph.h"

namespace fusescope::samples {

/// A residual network with a branching block. Its batch norms are not yet folded.
Model smallCnn();
/// A text encoder with open `batch` and `sequence`. Its layer norms, GELUs and attention are spelled out.
Model smallTransformer();
/// A keyword spotter on a second of sound. Its power spectrum overflows fp16.
Model smallSpeechModel();

/// A model to try the program on. Its weights are seeded, not trained.
struct Sample {
  std::string_view name;  ///< of its file and of its icon
  std::string_view title;
  std::string_view description;
  Model (*make)();
};

inline constexpr std::array all{
    Sample{"cnn", "Small CNN", "Batch norms that fold, residuals, pooling and a concat", smallCnn},
    Sample{"transformer", "Small transformer", "Attention, layer norm and GELU, with open shapes", smallTransformer},
    Sample{"speech", "Small speech model", "A power spectrum that overflows fp16", smallSpeechModel},
};

/// Writes the sample into `folder` and returns its file. The bytes are the same each time.
std::filesystem::path write(const Sample& sample, const std::filesystem::path& folder);

}  // namespace fusescope::samples
