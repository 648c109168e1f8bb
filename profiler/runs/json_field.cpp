#include "profiler/runs/json_field.h"

#include <nlohmann/json.hpp>

#include <cmath>

#include "model/text_file.h"
#include "optimizer/json_text.h"

namespace fusescope {

bool JsonField::isPresent() const { return m_value && !m_value->is_null(); }

void JsonField::requireFormat(std::string_view what, std::string_view format, int version) const {
  if ((*this)["format"].text() != format) throw badInput("it is not {}, whose 'format' is \"{}\"", what, format);
  if (const int found = (*this)["version"].required().smallCount(); found != version)
    throw badInput("it has version {}, and this Fusescope reads version {}", found, version);
}

Error JsonField::error(std::string_view cause) const {
  return badInput("{} {}", m_place.empty() ? "it" : m_place, cause);
}

JsonField JsonField::required() const {
  if (!isPresent()) throw error("is missing");
  return *this;
}

JsonField JsonField::operator[](const std::string& key) const {
  if (isPresent() && !m_value->is_object()) throw error("must be an object");
  return {isPresent() ? &jsonAt(*m_value, key) : nullptr, m_place.empty() ? key : m_place + "." + key};
}

std::vector<JsonField> JsonField::items() const {
  if (!isPresent()) return {};
  if (!m_value->is_array()) throw error("must be a list");
  std::vector<JsonField> fields;
  for (const Json& item : *m_value) fields.emplace_back(&item, formatted("{}[{}]", m_place, fields.size()));
  return fields;
}

std::vector<std::string> JsonField::keys() const {
  if (!isPresent()) return {};
  if (!m_value->is_object()) throw error("must be an object");
  std::vector<std::string> names;
  for (const auto& item : m_value->items()) names.push_back(item.key());
  return names;
}

std::string JsonField::text() const {
  if (!isPresent()) return {};
  if (!m_value->is_string()) throw error("must be text");
  return m_value->get<std::string>();
}

double JsonField::number() const {
  if (!isPresent()) return 0;
  if (!m_value->is_number()) throw error("must be a number");
  return m_value->get<double>();
}

double JsonField::amount() const {
  if (number() < 0) throw error("cannot be negative");
  return number();
}

std::int64_t JsonField::count(std::int64_t most) const {
  const double value = amount();
  if (value != std::floor(value) || value >= static_cast<double>(most))
    throw error(formatted("must be a whole number below {}", most));
  return isPresent() ? m_value->get<std::int64_t>() : 0;
}

NodePath JsonField::nodePath() const {
  NodePath path;
  const std::string steps = text();
  for (const auto step : std::views::split(steps, '/'))
    path.steps.push_back(wholeTextAs<int>(std::string_view(step)).value_or(-1));
  if (path.steps.empty() || std::ranges::min(path.steps) < 0) throw error("must be a node's path, such as \"7/1/3\"");
  return path;
}

std::string JsonField::dump() const { return isPresent() ? textOf(*m_value, -1) : "null"; }

void readJsonFile(const std::filesystem::path& file, const std::function<void(const JsonField&)>& read) {
  constexpr std::size_t mostMebibytes = 1024;
  constexpr int deepest = 32;
  readTextFile(file, mostMebibytes, [&](std::string_view text) {
    const Json root = parsedJson(text, deepest);
    read(JsonField(&root, {}));
  });
}

std::string textOf(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace fusescope
