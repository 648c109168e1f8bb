#pragma once

#include <string>
#include <string_view>
#include <vector>

struct OrtSessionOptions;

namespace fusescope::ort {

/// The execution providers that the library was built with, such as "CUDA" and "CPU". None if it is not installed.
std::vector<std::string> availableProviders();

/// `choice` is a provider's name in any case, and then any settings: "cuda:device_id=1:use_tf32=0".
/// Throws, listing those that there are, if the library lacks it.
void appendProvider(OrtSessionOptions* settings, std::string_view choice);

}  // namespace fusescope::ort
