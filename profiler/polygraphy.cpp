#include "profiler/polygraphy.h"

#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>

#include "model/error.h"
#include "model/files.h"

namespace fusescope {

std::vector<std::vector<NamedTensor>> readPolygraphyInputs(const std::filesystem::path& file) {
  using Json = nlohmann::ordered_json;
  constexpr int maxNesting = 8;
  const auto malformed = [&](std::string_view why) {
    return badInput("{}: not inputs saved by Polygraphy: {}", file.string(), why);
  };
  const auto limitNesting = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > maxNesting) throw malformed("it nests too deeply");
    return true;
  };
  const Json iterations = Json::parse(MappedFile(file).text(), limitNesting, /*allow_exceptions=*/false);
  if (iterations.is_discarded()) throw malformed("it is not valid JSON");
  if (!iterations.is_array() || iterations.empty()) throw malformed("it is not a JSON list of iterations");

  std::vector<std::vector<NamedTensor>> samples;
  for (const Json& iteration : iterations) {
    if (!iteration.is_object()) throw malformed("an iteration is not an object");
    samples.emplace_back();
    for (const auto& [name, value] : iteration.items()) {
      if (value.contains("tensor")) throw malformed(formatted("'{}' is a PyTorch pickle; save NumPy arrays", name));
      std::string npy;
      if (!value.contains("array") || !value["array"].is_string() ||
          !absl::Base64Unescape(value["array"].get_ref<const std::string&>(), &npy)) {
        throw malformed(formatted("'{}' is not an array in base64", name));
      }
      try {
        samples.back().push_back({name, npyFromBytes(npy)});
      } catch (const Error& error) {
        throw malformed(formatted("'{}' is not a NumPy array: {}", name, error.what()));
      }
    }
  }
  return samples;
}

}  // namespace fusescope
