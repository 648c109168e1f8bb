#pragma once

#include <string>

#include "optimizer/preprocessing/fitting.h"
#include "profiler/bitmap.h"

namespace fusescope {

struct PreprocessingPreview {
  Preprocessing steps;  ///< with every size filled in
  Bitmap source;        ///< the picture at the size that they start from
  /// What the model gets, with the normalization undone and its channels shown as red, green and blue.
  Bitmap result;
  std::string sourceType;  ///< "uint8[1, 720, 640, 1]"
  std::string resultType;
  double least = 0;  ///< of what the model gets
  double most = 0;
};

/// Takes a picture through the very nodes that the model would get. An empty one stands for a test card, and `resize`
/// is the option `image-resize`. Throws if the steps do not suit the input.
PreprocessingPreview previewPreprocessing(const ImageInput& input, const Preprocessing& steps, const Bitmap& picture,
                                          const std::string& resize);

}  // namespace fusescope
