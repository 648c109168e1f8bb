#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "model/tensor.h"

// Tensors in files: ONNX's TensorProto (.pb), and NumPy's .npy and .npz. Errors name the file. Writes are atomic.

namespace fusescope {

struct NamedTensor {
  std::string name;  ///< may be empty
  Tensor tensor;
};

NamedTensor readTensorProto(const std::filesystem::path& file);
void writeTensorProto(const Tensor& tensor, std::string_view name, const std::filesystem::path& file);

/// Takes either byte order, and Fortran order too.
Tensor readNpy(const std::filesystem::path& file);
/// As readNpy, from the bytes of such a file. Errors name only the cause.
Tensor npyFromBytes(std::string_view bytes);
/// Floats that NumPy lacks are written as float32, and such integers as int8.
void writeNpy(const Tensor& tensor, const std::filesystem::path& file);

/// The arrays in the archive's order, named as in `numpy.savez`. They may be compressed.
std::vector<NamedTensor> readNpz(const std::filesystem::path& file);

}  // namespace fusescope
