#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "model/error.h"

namespace fusescope {

using Json = nlohmann::ordered_json;

/// A place in a JSON file that may come from anyone. Its errors say where: "runs[2].threads must be a number".
/// A key that is missing or null is absent, and reads as empty.
class JsonField {
 public:
  JsonField(const Json* value, std::string place) : m_value(value), m_place(std::move(place)) {}

  [[nodiscard]] bool isPresent() const;
  /// Itself, unless it is absent.
  [[nodiscard]] JsonField required() const;
  [[nodiscard]] JsonField operator[](const std::string& key) const;
  [[nodiscard]] std::vector<JsonField> items() const;
  [[nodiscard]] std::vector<std::string> keys() const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] double number() const;
  /// A number that is not negative.
  [[nodiscard]] double amount() const;
  /// A whole one.
  [[nodiscard]] std::int64_t count(std::int64_t most = INT64_MAX) const;
  [[nodiscard]] int smallCount() const { return static_cast<int>(count(1'000'000'000)); }
  [[nodiscard]] NodePath nodePath() const;
  /// As JSON again.
  [[nodiscard]] std::string dump() const;

  /// For a file's root: throws unless its `format` and its `version` are these. `what` is "a workspace".
  void requireFormat(std::string_view what, std::string_view format, int version) const;
  [[nodiscard]] Error error(std::string_view cause) const;

 private:
  const Json* m_value;
  std::string m_place;
};

/// Calls `read` with the file's root. Errors, those of `read` too, name the file.
void readJsonFile(const std::filesystem::path& file, const std::function<void(const JsonField& root)>& read);

/// Bytes that are not UTF-8 are replaced. An `indent` of -1 gives one line.
std::string textOf(const Json& json, int indent);

}  // namespace fusescope
