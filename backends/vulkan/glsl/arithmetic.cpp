#include "backends/vulkan/glsl/arithmetic.h"

#include <bit>
#include <cmath>

#include "model/error.h"
#include "model/numeric.h"

namespace fusescope::vulkan {

using kernel::Op;
using enum ElementType;

namespace {

std::string_view signOf(Op op) {
  switch (op) {
    case Op::Add: return "+";
    case Op::Sub: return "-";
    case Op::Mul: return "*";
    case Op::Div: return "/";
    case Op::And: return "&";
    case Op::Or: return "|";
    case Op::Xor: return "^";
    case Op::ShiftLeft: return "<<";
    case Op::ShiftRight: return ">>";
    case Op::Equal: return "==";
    case Op::Less: return "<";
    case Op::LessEqual: return "<=";
    default: return {};
  }
}

std::string realLiteral(std::string digits, std::string_view suffix) {
  if (!digits.contains('.') && !digits.contains('e')) digits += ".0";
  digits += suffix;
  return digits.starts_with('-') ? formatted("({})", digits) : digits;
}

std::string applyToBools(Op op, const std::string& a, const std::string& b) {
  switch (op) {
    case Op::Not: return "!" + a;
    case Op::Add:
    case Op::Max:
    case Op::Or: return formatted("{} || {}", a, b);
    case Op::Mul:
    case Op::Min:
    case Op::And: return formatted("{} && {}", a, b);
    case Op::Sub:
    case Op::Xor: return formatted("{} != {}", a, b);
    case Op::Equal:
    case Op::Less:
    case Op::LessEqual: return formatted("int({}) {} int({})", a, signOf(op), b);
    default: throw Unsupported(formatted("shaders have no '{}' of bools", nameOf(op)));
  }
}

}  // namespace

ElementType Arithmetic::holderOf(ElementType type) {
  if (type == Bool || byteSize(type) >= 4) return type;
  if (isFloat(type)) return Float32;
  return isSignedInteger(type) ? Int32 : UInt32;
}

std::string Arithmetic::typeName(ElementType type) {
  if (type == String || type == Unknown || type == Complex64 || type == Complex128 || type > BFloat16)
    throw Unsupported(formatted("shaders cannot compute in {}", nameOf(type)));
  switch (holderOf(type)) {
    case Bool: return "bool";
    case Float32: return "float";
    case Int32: return "int";
    case UInt32: return "uint";
    case Float64:
      if (!m_device.float64) throw Unsupported("the device has no float64");
      return "double";
    default:
      if (!m_device.int64) return "uvec2";
      m_shader.extensions.insert("GL_EXT_shader_explicit_arithmetic_types_int64");
      return type == Int64 ? "int64_t" : "uint64_t";
  }
}

std::string Arithmetic::fromBits(ElementType type, const std::string& bits) {
  if (isPair(type)) return bits;
  switch (type) {
    case Bool: return formatted("{} != 0u", bits);
    case Float32: return formatted("uintBitsToFloat({})", bits);
    case Float16: return formatted("unpackHalf2x16({}).x", bits);
    case BFloat16: return formatted("uintBitsToFloat({} << 16)", bits);
    case Float64: return formatted("packDouble2x32({})", bits);
    case Int64:
    case UInt64: return formatted("{}(packUint2x32({}))", typeName(type), bits);
    default: return isSignedInteger(type) ? narrowed(type, formatted("int({})", bits)) : bits;
  }
}

std::string Arithmetic::toBits(ElementType type, const std::string& value) {
  if (isPair(type)) return value;
  switch (type) {
    case Float32: return formatted("floatBitsToUint({})", value);
    case Float16: return m_library.call("halfBits", "", value);
    case BFloat16: return m_library.call("bfloatBits", "", value);
    case Float64: return formatted("unpackDouble2x32({})", value);
    case Int64:
    case UInt64: return formatted("unpackUint2x32(uint64_t({}))", value);
    case Int8: return formatted("(uint({}) & 0xffu)", value);
    case Int16: return formatted("(uint({}) & 0xffffu)", value);
    default: return formatted("uint({})", value);
  }
}

std::string Arithmetic::narrowed(ElementType type, const std::string& value) {
  if (holderOf(type) == type) return value;
  if (isFloat(type)) return fromBits(type, toBits(type, value));
  return formatted("bitfieldExtract({}, 0, {})", value, 8 * byteSize(type));
}

std::string Arithmetic::constant(const kernel::Expr& expr) {
  const std::string name = typeName(expr->type);
  if (expr->type == Float64) {
    const auto bits = std::bit_cast<std::uint64_t>(expr->real);
    if (std::isnormal(expr->real) || expr->real == 0) return realLiteral(formatted("{}", expr->real), "lf");
    return formatted("packDouble2x32(uvec2({:#x}u, {:#x}u))", static_cast<std::uint32_t>(bits), bits >> 32U);
  }
  if (isFloat(expr->type)) {
    const auto real = static_cast<float>(roundedTo(expr->type, expr->real));
    if (std::isnormal(real) || real == 0) return realLiteral(formatted("{}", real), "");
    return formatted("uintBitsToFloat({:#x}u)", std::bit_cast<std::uint32_t>(real));
  }
  const std::int64_t whole = wrappedTo(expr->type, expr->integer);
  if (expr->type == Bool) return whole != 0 ? "true" : "false";
  if (isPair(expr->type))
    return formatted("uvec2({:#x}u, {:#x}u)", static_cast<std::uint32_t>(whole),
                     static_cast<std::uint64_t>(whole) >> 32U);
  if (whole > INT32_MIN && whole <= INT32_MAX) return formatted("{}({})", name, whole);
  if (byteSize(expr->type) <= 4) return formatted("{}({:#x}u)", name, static_cast<std::uint32_t>(whole));
  return formatted("{}({:#x}ul)", name, static_cast<std::uint64_t>(whole));
}

std::string Arithmetic::cast(ElementType from, ElementType to, const std::string& value) {
  const std::string name = typeName(to);
  if (from == to) return value;
  if (isPair(from) || isPair(to)) return castPair(from, to, value);
  if (to == Bool) return formatted("!({} == {}(0))", value, typeName(from));
  std::string whole = value;
  if (isFloat(from) && !isFloat(to)) {
    const char* wide = to == Int64 ? "signedWhole" : "unsignedWhole";
    whole = m_library.call(byteSize(to) <= 4 ? "lowWord" : wide, typeName(from), value);
  }
  // By way of a signed type, so that a negative number is extended by its sign.
  if (to == UInt64 && isSignedInteger(from)) whole = formatted("int64_t({})", whole);
  if (to == Int64 && !isFloat(from) && !isSignedInteger(from)) whole = formatted("uint64_t({})", whole);
  return narrowed(to, formatted("{}({})", name, whole));
}

std::string Arithmetic::apply(Op op, ElementType type, const std::string& a, const std::string& b) {
  if (type == Bool) return applyToBools(op, a, b);
  if (isPair(type)) return applyToPairs(op, type, a, b);
  // A compiler takes anything to be equal to itself.
  if (op == Op::Equal && isFloat(type) && a == b) return formatted("!isnan({})", a);
  if (op >= Op::Equal) return formatted("{} {} {}", a, signOf(op), b);
  if (type == Float16 && m_device.float16 && (op == Op::Add || op == Op::Sub || op == Op::Mul)) {
    m_shader.extensions.insert("GL_EXT_shader_explicit_arithmetic_types_float16");
    return formatted("float(float16_t({}) {} float16_t({}))", a, signOf(op), b);
  }
  return narrowed(type, isFloat(type) ? applyToFloats(op, type, a, b) : applyToIntegers(op, type, a, b));
}

std::string Arithmetic::applyToFloats(Op op, ElementType type, const std::string& a, const std::string& b) {
  const auto call = [&](std::string_view name) { return m_library.call(name, typeName(type), a + ", " + b); };
  switch (op) {
    case Op::Neg: return "-" + a;
    case Op::Abs: return formatted("abs({})", a);
    case Op::Sqrt: return formatted("sqrt({})", a);
    case Op::Floor: return formatted("floor({})", a);
    case Op::Ceil: return formatted("ceil({})", a);
    case Op::Round: return formatted("roundEven({})", a);
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Div: return formatted("{} {} {}", a, signOf(op), b);
    case Op::Rem: return call("realRest");
    case Op::Min: return call("least");
    case Op::Max: return call("greatest");
    default:
      if (type == Float64) throw Unsupported(formatted("Vulkan has no '{}' of float64", nameOf(op)));
      return functionOfFloat32(op, a, b);
  }
}

std::string Arithmetic::functionOfFloat32(Op op, const std::string& a, const std::string& b) {
  switch (op) {
    case Op::Exp: return m_library.call("exponential", "", a);
    case Op::Log: return m_library.call("logarithm", "", a);
    case Op::Tanh: return m_library.call("hyperbolicTangent", "", a);
    case Op::Erf: return m_library.call("errorFunction", "", a);
    case Op::Asin: return m_library.call("arcSine", "", a);
    case Op::Acos: return m_library.call("arcCosine", "", a);
    case Op::Atan: return m_library.call("arcTangent", "", a);
    case Op::Sin: return m_library.call("shiftedSine", "", a + ", 0.0");
    case Op::Cos: return m_library.call("shiftedSine", "", a + ", 0.5");
    case Op::Pow: return m_library.call("power", "", a + ", " + b);
    default: throw Unsupported(formatted("shaders have no '{}' of floats", nameOf(op)));
  }
}

std::string Arithmetic::applyToIntegers(Op op, ElementType type, const std::string& a, const std::string& b) {
  const std::string name = typeName(type);
  switch (op) {
    case Op::Neg: return "-" + a;
    case Op::Abs: return isSignedInteger(type) ? formatted("abs({})", a) : a;
    case Op::Not: return "~" + a;
    case Op::Floor:
    case Op::Ceil:
    case Op::Round: return a;
    case Op::Div: return m_library.call("quotient", name, a + ", " + b);
    case Op::Rem: return m_library.call("rest", name, a + ", " + b);
    case Op::Min: return formatted("min({}, {})", a, b);
    case Op::Max: return formatted("max({}, {})", a, b);
    case Op::ShiftLeft:
    case Op::ShiftRight:
      return formatted("{1} < {2}({3}) ? {0} {4} uint({1}) : {2}(0)", a, b, name, 8 * byteSize(type), signOf(op));
    default:
      if (signOf(op).empty()) throw Unsupported(formatted("shaders have no '{}' of integers", nameOf(op)));
      return formatted("{} {} {}", a, signOf(op), b);
  }
}

}  // namespace fusescope::vulkan
