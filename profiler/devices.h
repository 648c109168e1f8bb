#pragma once

#include "backends/observations.h"
#include "profiler/job.h"

namespace fusescope {

/// What a model can run on, here or at that address: the CPU, Vulkan's devices and ONNX Runtime's providers. A worker
/// of its own asks the drivers, so one that crashes is only a problem in the list.
DeviceList listDevices(const std::string& remote = {}, const Monitor& monitor = {});

/// As the option `device` is read: a number, or a part of a name.
bool isMeantBy(const DeviceInfo& device, std::string_view wanted);

}  // namespace fusescope
