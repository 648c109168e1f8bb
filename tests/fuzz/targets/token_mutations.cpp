#include <array>
#include <cctype>
#include <limits>

#include "model/text.h"
#include "tests/fuzz/targets/mutations.h"

namespace fusescope::fuzz {
namespace {

/// Views of the text, by kind.
struct Tokens {
  std::vector<std::string_view> numbers{};
  std::vector<std::string_view> words{};
  std::vector<std::string_view> groups{};  ///< in brackets or quotes, or whole lines
};

Tokens tokensOf(std::string_view text) {
  Tokens tokens;
  std::vector<std::size_t> open;
  const auto isWordy = [](unsigned char letter) { return std::isalpha(letter) || letter == '_' || letter == '-'; };
  for (std::size_t at = 0, line = 0; at < text.size();) {
    const std::size_t start = at++;
    const auto letter = static_cast<unsigned char>(text[start]);
    if (std::isdigit(letter)) {
      at = std::min(text.find_first_not_of("0123456789.", at), text.size());
      tokens.numbers.push_back(text.substr(start, at - start));
    } else if (isWordy(letter)) {
      while (at < text.size() && isWordy(text[at])) ++at;
      tokens.words.push_back(text.substr(start, at - start));
    } else if (!open.empty() && (letter == '"' ? text[open.back()] == '"' : std::string_view(")]}").contains(letter))) {
      tokens.groups.push_back(text.substr(open.back(), at - open.back()));
      open.pop_back();
    } else if (std::string_view("([{\"").contains(letter)) {
      open.push_back(start);
    } else if (letter == '\n') {
      tokens.groups.push_back(text.substr(line, at - line));
      line = at;
    }
  }
  return tokens;
}

}  // namespace

std::int64_t awkwardInteger(std::int64_t number, Random& random) {
  constexpr auto edges = std::to_array<std::int64_t>(
      {0, -1, 64, 255, 4097, 65536, INT32_MAX, INT32_MIN, 1LL << 32, 1LL << 40, 1LL << 62, INT64_MAX, INT64_MIN});
  switch (below(4, random)) {
    case 0: return anyOf(edges, random);
    case 1: return (number % 1'000'000) + below(5, random) - 2;
    case 2: return below(25, random);
    default: return below(8, random) - 3;
  }
}

double awkwardReal(Random& random) {
  using Limits = std::numeric_limits<double>;
  constexpr std::array reals{
      0.0, -1.0, 0.5, 1.0, 2.0, 3.3, 1e-30, 1e9, 1e19, -1e30, 1e308, Limits::infinity(), Limits::quiet_NaN()};
  return anyOf(reals, random);
}

std::string mutateTokens(std::string_view input, std::string_view other, Random& random) {
  constexpr std::array kinds{&Tokens::numbers, &Tokens::words, &Tokens::groups};
  constexpr auto oddities =
      std::to_array<std::string_view>({"", "null", "[]", "{}", "\"\"", "true", "\xff", "*", "-1"});
  const auto kind = anyOf(kinds, random);
  const Tokens own = tokensOf(input);
  const Tokens others = tokensOf(other);
  if ((own.*kind).empty() || (others.*kind).empty()) return std::string(input);

  const std::string_view token = anyOf(own.*kind, random);
  std::string replacement;
  switch (below(kind == &Tokens::numbers ? 12 : 5, random)) {
    case 0: replacement = anyOf(oddities, random); break;
    case 1: replacement = anyOf(own.*kind, random); break;
    case 2: replacement = anyOf(others.*kind, random); break;
    case 3: replacement = formatted("{0}{1}{0}", token, token.ends_with('\n') ? "" : ","); break;
    case 4: replacement = formatted("{}{}", token, anyOf(others.*kind, random)); break;
    case 5: replacement = formatted("{}", awkwardReal(random)); break;
    default: replacement = std::to_string(awkwardInteger(0, random));
  }
  return std::string(input).replace(token.data() - input.data(), token.size(), replacement);
}

}  // namespace fusescope::fuzz
