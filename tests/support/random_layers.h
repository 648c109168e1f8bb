#pragma once

#include <random>
#include <string>

// Networks on images, in ONNX's text syntax. Every input but the first is meant for a weight.

namespace fusescope::test {

/// Convolutions and pools in a row, with random windows on an image of odd sizes.
std::string randomLayers(std::mt19937& random);

/// Layers that reach far back: residual sums, wide sums, skips into a Concat, and ways down and up again.
std::string randomSkips(std::mt19937& random);

/// $FUSESCOPE_GRAPHS, or else `usual`.
int layerGraphsToTry(int usual = 40);

}  // namespace fusescope::test
