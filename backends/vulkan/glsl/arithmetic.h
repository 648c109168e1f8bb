#pragma once

#include <string>

#include "backends/vulkan/glsl/library.h"
#include "backends/vulkan/glsl/shader.h"

namespace fusescope::vulkan {

/// The kernel IR's scalar operations as GLSL. Operands are names or in brackets. Types of under 32 bits are held in
/// 32, and rounded or wrapped after each operation. Throws Unsupported.
class Arithmetic {
 public:
  Arithmetic(const Capabilities& device, Shader& shader, Library& library)
      : m_device(device), m_shader(shader), m_library(library) {}

  /// The type that holds it: Float32 for Float16.
  static ElementType holderOf(ElementType type);
  std::string typeName(ElementType type);

  /// Bits are a uint, or a uvec2 for types of 64.
  std::string fromBits(ElementType type, const std::string& bits);
  std::string toBits(ElementType type, const std::string& value);
  /// A value of the holder's type, rounded or wrapped.
  std::string narrowed(ElementType type, const std::string& value);

  std::string constant(const kernel::Expr& expr);
  std::string cast(ElementType from, ElementType to, const std::string& value);
  /// `type` is the operands'.
  std::string apply(kernel::Op op, ElementType type, const std::string& a, const std::string& b = {});

 private:
  std::string applyToFloats(kernel::Op op, ElementType type, const std::string& a, const std::string& b);
  std::string applyToIntegers(kernel::Op op, ElementType type, const std::string& a, const std::string& b);
  std::string functionOfFloat32(kernel::Op op, const std::string& a, const std::string& b);

  [[nodiscard]] bool isPair(ElementType type) const;
  std::string castPair(ElementType from, ElementType to, const std::string& value);
  std::string applyToPairs(kernel::Op op, ElementType type, const std::string& a, const std::string& b);

  const Capabilities& m_device;
  Shader& m_shader;
  Library& m_library;
};

}  // namespace fusescope::vulkan
