// GLSL leaves its functions undefined at their edges, and allows its trigonometry an error of 2^-11. These give what
// the kernel IR promises. `$` stands for a type.
#include "backends/vulkan/glsl/library.h"

#include <algorithm>
#include <array>

#include "model/error.h"

namespace fusescope::vulkan {
namespace {

struct Function {
  std::string_view name;
  std::string_view text;
  std::string_view needs;
};

constexpr auto functions = std::to_array<Function>({
    {"halfBits", R"(uint halfBits(float x) {
  uint sign = (floatBitsToUint(x) >> 16) & 0x8000u, bits = floatBitsToUint(x) & 0x7fffffffu;
  if (bits >= 0x477ff000u) return sign | (bits > 0x7f800000u ? 0x7e00u : 0x7c00u);
  if (bits < 0x38800000u) return sign | uint(roundEven(abs(x) * 16777216.0));
  return sign | ((bits - 0x38000000u + 0xfffu + ((bits >> 13) & 1u)) >> 13);
})"},
    {"bfloatBits", R"(uint bfloatBits(float x) {
  uint bits = floatBitsToUint(x);
  return (bits & 0x7fffffffu) > 0x7f800000u ? 0x7fc0u : (bits + 0x7fffu + ((bits >> 16) & 1u)) >> 16;
})"},
    {"lowWord", R"(uint lowWord($ x) {
  const $ turn = $(4294967296.0), top = turn * $(2147483648.0);
  if (abs(x) < turn / 2) return uint(int(x));
  if (isnan(x) || x <= -top) return 0u;
  return x >= top ? ~0u : uint(trunc(x) - turn * floor(trunc(x) / turn));
})"},
    {"signedWhole", R"(int64_t signedWhole($ x) {
  const $ top = $(9223372036854775808.0);
  return isnan(x) ? 0l : x >= top ? 0x7fffffffffffffffl : int64_t(max(x, -top));
})"},
    {"unsignedWhole", R"(uint64_t unsignedWhole($ x) {
  return isnan(x) ? 0ul : x >= $(18446744073709551616.0) ? ~0ul : uint64_t(max(x, $(0)));
})"},
    {"pairSum", "uvec2 pairSum(uvec2 a, uvec2 b) { return uvec2(a.x + b.x, a.y + b.y + uint(a.x + b.x < a.x)); }"},
    {"pairProduct", R"(uvec2 pairProduct(uvec2 a, uvec2 b) {
  uint high, low;
  umulExtended(a.x, b.x, high, low);
  return uvec2(low, high + a.x * b.y + a.y * b.x);
})"},
    {"pairLess", "bool pairLess(uvec2 a, uvec2 b) { return a.y == b.y ? a.x < b.x : a.y < b.y; }"},
    {"signedPairLess",
     "bool signedPairLess(uvec2 a, uvec2 b) { return a.y == b.y ? a.x < b.x : int(a.y) < int(b.y); }"},
    {"realOfPair", R"(float realOfPair(uvec2 a) {
  precise float real = (float(int(a.y)) + float(a.x >> 31)) * 4294967296.0 + float(int(a.x));
  return real;
})"},
    {"pairOfReal", R"(uvec2 pairOfReal(float x) {
  if (isnan(x)) return uvec2(0);
  if (abs(x) >= 9223372036854775808.0) return x < 0.0 ? uvec2(0, 0x80000000u) : uvec2(~0u, 0x7fffffffu);
  float high = floor(abs(x) / 4294967296.0);
  uvec2 size = uvec2(abs(x) - high * 4294967296.0, high);
  return x < 0.0 ? pairSum(~size, uvec2(1, 0)) : size;
})",
     "pairSum"},
    {"quotient", R"($ quotient($ a, $ b) {
  bool negates = $(-1) < $(0) && b == $(-1);
  return b == $(0) ? $(0) : negates ? -a : a / (b == $(0) || negates ? $(1) : b);
})"},
    {"rest", "$ rest($ a, $ b) { return b == $(0) ? $(0) : a - quotient(a, b) * b; }", "quotient"},
    {"realRest", R"($ realRest($ a, $ b) {
  if (isnan(a) || isnan(b) || isinf(a) || b == 0) return $(NAN);
  precise $ left = abs(a);
  for (int turn = 0; turn < 2100 && left >= abs(b); ++turn) {
    int high, low;
    frexp(left, high);
    $ part = ldexp(frexp(abs(b), low), high - 1);
    left -= 2 * part <= left ? 2 * part : part;
  }
  return a < 0 ? -left : left;
})"},
    {"least", "$ least($ a, $ b) { return a < b || isnan(a) ? a : b; }"},
    {"greatest", "$ greatest($ a, $ b) { return a > b || isnan(a) ? a : b; }"},
    {"exponential", R"(float exponential(float x) {
  return x < -87.33654 ? 0.0 : x <= 88.72283 ? exp(x) : x + INFINITY;
})"},
    {"logarithm", R"(float logarithm(float x) {
  float s = (x - 1.0) / (x + 1.0), q = s * s;
  if (abs(x - 1.0) < 0.3) return 2.0 * s * (1.0 + q * (1.0 / 3 + q * (1.0 / 5 + q * (1.0 / 7 + q / 9))));
  return x == 0.0 ? -INFINITY : x < 0.0 ? NAN : x < INFINITY ? log(x) : x;
})"},
    {"power", R"(float power(float x, float y) {
  if (y == 0.0 || x == 1.0) return 1.0;
  if (isnan(x) || isnan(y)) return NAN;
  bool isWhole = floor(y) == y;
  if (isWhole && y > 0.0 && y < 16.0) {
    int n = int(y);
    float x2 = x * x, x4 = x2 * x2;
    return ((n & 1) != 0 ? x : 1.0) * ((n & 2) != 0 ? x2 : 1.0) * ((n & 4) != 0 ? x4 : 1.0) * (n >= 8 ? x4 * x4 : 1.0);
  }
  if (x < 0.0 && !isWhole && !isinf(x)) return NAN;
  float size = x == 0.0 || isinf(x) || isinf(y) ? (abs(x) > 1.0 == y > 0.0 ? INFINITY : 0.0) : pow(abs(x), y);
  if (x == -1.0) size = 1.0;
  return floatBitsToInt(x) < 0 && isWhole && floor(y * 0.5) != y * 0.5 ? -size : size;
})"},
    {"errorFunction", R"(float errorFunction(float x) {
  float q = x * x;
  float above = 1.12837915 + q * (0.190406962 + q * (0.0527487933 + q * (0.00376563943 + q * (0.000284883441 + q * 2.05008621e-06))));
  float below = 1.0 + q * (0.502076517 + q * (0.114109321 + q * (0.0149692615 + q * (0.00116254135 + q * 3.80917414e-05))));
  return abs(x) > 3.92 ? sign(x) : x * above / below;
})"},
    {"hyperbolicTangent", R"(float hyperbolicTangent(float x) {
  float q = x * x;
  float above = 0.999999979 + q * (0.13381027 + q * (0.00349558968 + q * (2.06091062e-05 + q * 1.33546913e-08)));
  float below = 1.0 + q * (0.467143426 + q * (0.0258769882 + q * (0.000328563728 + q * 7.77657122e-07)));
  return abs(x) > 9.0 ? sign(x) : x * above / below;
})"},
    {"shiftedSine", R"(// sin(x + shift pi). Pi is in three parts, so that its multiples are exact.
float shiftedSine(float x, float shift) {
  if (isinf(x)) return NAN;
  if (abs(x) > 100000.0) return shift == 0.0 ? sin(x) : cos(x);
  float turns = roundEven(x * 0.318309886 + shift), n = turns - shift;
  precise float r = x - n * (201.0 / 64) - n * (2029.0 / 2097152) - n * 1.50995799e-07;
  float q = r * r;
  float sine = r * (1.0 + q * (-0.166666595 + q * (0.00833306572 + q * (-0.000198095618 + q * 2.60568457e-06))));
  return (int(turns) & 1) != 0 ? -sine : sine;
})"},
    {"arcTangent", R"(// Halves the angle twice, after which the series is short.
float arcTangent(float x) {
  float t = abs(x) > 1.0 ? 1.0 / abs(x) : abs(x);
  t /= 1.0 + sqrt(1.0 + t * t);
  t /= 1.0 + sqrt(1.0 + t * t);
  float q = t * t, angle = 4.0 * t * (1.0 - q * (1.0 / 3 - q * (1.0 / 5 - q * (1.0 / 7 - q / 9))));
  if (abs(x) > 1.0) angle = 1.57079633 - angle;
  return x < 0.0 ? -angle : angle;
})"},
    {"arcSine", R"(float arcSine(float x) {
  return abs(x) > 1.0 ? NAN : 2.0 * arcTangent(x / (1.0 + sqrt((1.0 - x) * (1.0 + x))));
})",
     "arcTangent"},
    {"arcCosine", R"(float arcCosine(float x) {
  return abs(x) > 1.0 ? NAN : x == -1.0 ? 3.14159265 : 2.0 * arcTangent(sqrt((1.0 - x) / (1.0 + x)));
})",
     "arcTangent"},
});

}  // namespace

std::string filledIn(std::string_view text, std::string_view with) {
  std::string filled;
  for (const char letter : text) filled += letter == '$' ? with : std::string_view(&letter, 1);
  return filled;
}

std::string Library::call(std::string_view name, std::string_view type, std::string_view arguments) {
  const auto* function = std::ranges::find(functions, name, &Function::name);
  if (function == functions.end()) throw internalError("shaders have no function '{}'", name);
  if (!function->needs.empty()) call(function->needs, type, "");
  define(filledIn(function->text, type));
  return formatted("{}({})", name, arguments);
}

void Library::define(const std::string& text) {
  if (m_defined.insert(text).second) m_text += text + "\n";
}

}  // namespace fusescope::vulkan
