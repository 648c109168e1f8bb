#pragma once

#include "backends/onnxruntime/library.h"
#include "model/tensor.h"

namespace fusescope::ort {

/// Points into the tensor's numbers, which must outlive it. Null for an empty optional, which is fed by leaving it out.
Owner<OrtValue> valueOf(const Tensor& tensor);

/// A copy. `type` is what the session states, as a value does not say if it is an optional, or what it would hold.
Tensor tensorOf(const OrtValue* value, const OrtTypeInfo* type);

}  // namespace fusescope::ort
