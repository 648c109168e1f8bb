// Operators on strings, which are UTF-8.

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <climits>
#include <clocale>
#include <cwchar>
#include <cwctype>
#include <set>

#include "model/numeric.h"
#include "model/ops/any_elements.h"
#include "model/ops/composition.h"

namespace fusescope::ops {
namespace {

using Strings = std::vector<std::string>;

std::vector<Tensor> concatenateStrings(const HostCall& call) {
  const Extents extents =
      numbersOf(call.broadcastShapes(shapeOf(call.tensor(0).extents()), shapeOf(call.tensor(1).extents()))).value();
  const auto expanded = [&](std::size_t slot) {
    const std::array inputs{call.tensor(slot), Tensor::ofIntegers({std::ssize(extents)}, extents)};
    return computeOnAnyElements({.op = "Expand", .outputs = {0}}, composedOpset, inputs).front().toStrings();
  };
  Strings strings = expanded(0);
  std::ranges::transform(strings, expanded(1), strings.begin(), std::plus());
  return {Tensor::ofStrings(extents, strings)};
}

/// With no delimiter, runs of white space separate, and give no empty part.
Strings partsOf(std::string_view text, std::string_view delimiter, std::int64_t mostCuts) {
  constexpr std::string_view space = " \t\n\v\f\r";
  Strings parts;
  if (delimiter.empty()) text = text.substr(0, text.find_last_not_of(space) + 1);
  for (;;) {
    if (delimiter.empty()) text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
    if (delimiter.empty() && text.empty()) return parts;
    const std::size_t next = delimiter.empty() ? text.find_first_of(space) : text.find(delimiter);
    const std::size_t cut = std::ssize(parts) == mostCuts ? std::string_view::npos : next;
    parts.emplace_back(text.substr(0, cut));
    if (cut == std::string_view::npos) return parts;
    text.remove_prefix(cut + delimiter.size());
  }
}

void inferStringSplit(Inference& call) {
  Shape shape = call.shape(0);
  call.setType({ElementType::Int64, shape}, 1);
  shape.emplace_back();
  call.setShape(std::move(shape));
}

std::vector<Tensor> splitStrings(const HostCall& call) {
  const std::string delimiter = call.text("delimiter", "");
  std::vector<Strings> rows;
  Extents counts;
  for (const std::string& text : call.tensor(0).toStrings())
    counts.push_back(std::ssize(rows.emplace_back(partsOf(text, delimiter, call.integer("maxsplit", -1)))));
  Extents extents = call.tensor(0).extents();
  extents.push_back(counts.empty() ? 0 : std::ranges::max(counts));
  Strings padded;
  for (Strings& row : rows) {
    row.resize(extents.back());
    padded.append_range(row);
  }
  return {Tensor::ofStrings(extents, padded), Tensor::ofIntegers(call.tensor(0).extents(), counts)};
}

/// By Unicode's rules for single letters, whatever the user's locale. Bytes that are not UTF-8 stay as they are.
std::string recased(std::string_view text, bool toUpper) {
  static auto* const unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const previous = uselocale(unicode);
  std::string result;
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t letter = 0;
    std::size_t length = std::mbrtowc(&letter, text.data(), text.size(), &state);
    if (length == 0 || length > text.size()) {
      result += text.front();
      length = 1;
    } else {
      std::array<char, MB_LEN_MAX> bytes{};
      const auto changed = static_cast<wchar_t>(toUpper ? std::towupper(letter) : std::towlower(letter));
      result.append(bytes.data(), std::wcrtomb(bytes.data(), changed, &state));
    }
    text.remove_prefix(length);
  }
  uselocale(previous);
  return result;
}

void inferStringNormalizer(Inference& call) {
  Shape shape = call.shape(0);
  call.require(shape.size() == 1 || (shape.size() == 2 && !differ(shape[0], 1)), "it takes one row of strings");
  shape.back() = Dim();
  call.setShape(std::move(shape));
}

std::vector<Tensor> normalizeStrings(const HostCall& call) {
  const std::string action = call.text("case_change_action", "NONE");
  call.require(action == "NONE" || action == "LOWER" || action == "UPPER", "there is no action '{}'", action);
  const bool mindsCase = call.flag("is_case_sensitive");
  const auto keyOf = [&](const std::string& word) { return mindsCase ? word : recased(word, false); };
  std::set<std::string> stopWords;
  for (const std::string& word : call.node().attribute("stopwords", Strings())) stopWords.insert(keyOf(word));
  Strings kept;
  for (const std::string& word : call.tensor(0).toStrings()) {
    if (!stopWords.contains(keyOf(word))) kept.push_back(action == "NONE" ? word : recased(word, action == "UPPER"));
  }
  if (kept.empty()) kept.emplace_back();
  Extents extents(std::max<std::size_t>(call.tensor(0).extents().size(), 1), 1);
  extents.back() = std::ssize(kept);
  return {Tensor::ofStrings(extents, kept)};
}

std::vector<Tensor> matchStrings(const HostCall& call) {
  const RE2 pattern(call.text("pattern", ""), RE2::Quiet);
  call.require(pattern.ok(), "its pattern is not valid: {}", pattern.error());
  Extents matches;
  for (const std::string& text : call.tensor(0).toStrings()) matches.push_back(RE2::FullMatch(text, pattern) ? 1 : 0);
  return {tensorOfIntegers(ElementType::Bool, call.tensor(0).extents(), matches)};
}

/// Integers are counted as their digits, so that one search serves both kinds of token.
Strings spelledOut(const Extents& integers) {
  Strings tokens;
  for (const std::int64_t integer : integers) tokens.push_back(std::to_string(integer));
  return tokens;
}

std::int64_t columnCount(const Call& call) {
  const Extents columns = call.integers("ngram_indexes");
  call.require(!columns.empty() && std::ranges::min(columns) >= 0 && std::in_range<int>(std::ranges::max(columns)),
               "'ngram_indexes' is empty or out of range");
  return std::ranges::max(columns) + 1;
}

/// The column of each n-gram. The pool lists those of one token, then those of two, and so on.
std::map<Strings, std::int64_t> columnsOfGrams(const Call& call) {
  const Strings pool = call.node().attribute("pool_strings", spelledOut(call.integers("pool_int64s")));
  const Extents columns = call.integers("ngram_indexes");
  Extents starts = call.integers("ngram_counts");
  starts.push_back(std::ssize(pool));
  call.require(starts.front() >= 0 && std::ranges::is_sorted(starts), "'ngram_counts' does not divide its pool");
  std::map<Strings, std::int64_t> grams;
  auto column = columns.begin();
  for (std::int64_t length = 1; length < std::ssize(starts); ++length) {
    for (std::int64_t first = starts[length - 1]; first + length <= starts[length]; first += length) {
      call.require(column != columns.end(), "its pool has more n-grams than 'ngram_indexes'");
      grams[Strings(pool.begin() + first, pool.begin() + first + length)] = *column++;
    }
  }
  return grams;
}

void countGrams(const Call& call, const std::map<Strings, std::int64_t>& columns, std::span<const std::string> tokens,
                std::span<float> counts) {
  const std::int64_t size = std::ssize(tokens);
  const std::int64_t shortest = call.integer("min_gram_length");
  const std::int64_t longest = std::min(call.integer("max_gram_length"), std::ssize(call.integers("ngram_counts")));
  const std::int64_t mostSkipped = std::min(call.integer("max_skip_count"), size);
  for (std::int64_t step = 1; step <= mostSkipped + 1; ++step) {
    for (std::int64_t first = 0; first < size; ++first) {
      Strings gram;
      for (std::int64_t place = first; place < size && std::ssize(gram) < longest; place += step) {
        gram.push_back(tokens[place]);
        if (std::ssize(gram) < shortest || (gram.size() == 1 && step > 1)) continue;  // a lone token counts once
        if (const auto found = columns.find(gram); found != columns.end()) ++counts[found->second];
      }
    }
  }
}

void inferTfIdf(Inference& call) {
  Shape shape = call.shape(0);
  call.require(shape.size() == 1 || shape.size() == 2, "its input has {} axes", shape.size());
  shape.back() = columnCount(call);
  call.setShape(std::move(shape));
}

std::vector<Tensor> computeTfIdf(const HostCall& call) {
  const Tensor& x = call.tensor(0);
  call.require(!x.extents().empty(), "its input is a scalar");
  const Strings tokens = x.type() == ElementType::String ? x.toStrings() : spelledOut(x.toIntegers());
  const std::string mode = call.text("mode", "");
  call.require(mode == "TF" || mode == "IDF" || mode == "TFIDF", "there is no mode '{}'", mode);
  Extents extents = x.extents();
  const std::int64_t length = extents.back();
  const std::int64_t width = extents.back() = columnCount(call);
  const auto weights = call.node().attribute("weights", std::vector<float>());
  const auto columns = columnsOfGrams(call);
  return {Tensor::filled(ElementType::Float32, extents, [&](std::span<std::byte> bytes) {
    for (std::int64_t row = 0; row < elementCount(extents) / width; ++row) {
      const std::span counts(reinterpret_cast<float*>(bytes.data()) + (row * width), width);
      countGrams(call, columns, std::span(tokens).subspan(row * length, length), counts);
      for (std::size_t i = 0; i < counts.size() && mode != "TF"; ++i)
        counts[i] = (mode == "IDF" ? std::min(counts[i], 1.0F) : counts[i]) * (i < weights.size() ? weights[i] : 1);
    }
  })};
}

}  // namespace

Operators textOperators() {
  constexpr auto anything = Operator::Takes::Anything;
  return {
      {.name = "StringConcat",
       .infer = [](Inference& call) { call.setShape(call.broadcastShapes(call.shape(0), call.shape(1))); },
       .compute = concatenateStrings,
       .takes = anything},
      {.name = "StringSplit", .infer = inferStringSplit, .compute = splitStrings, .takes = anything},
      {.name = "StringNormalizer",
       .infer = inferStringNormalizer,
       .compute = normalizeStrings,
       .takes = anything,
       .note = "Changes case by Unicode's rules for single letters, whatever `locale` says"},
      {.name = "RegexFullMatch",
       .infer = sameShapeAsInput,
       .compute = matchStrings,
       .element = givesBool,
       .takes = anything},
      {.name = "TfIdfVectorizer",
       .infer = inferTfIdf,
       .compute = computeTfIdf,
       .element = [](const Call& /*call*/) { return ElementType::Float32; },
       .takes = anything},
  };
}

}  // namespace fusescope::ops
