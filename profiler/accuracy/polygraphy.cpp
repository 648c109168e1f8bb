#include "profiler/accuracy/polygraphy.h"

#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>

#include "model/error.h"
#include "model/format/numpy.h"
#include "model/system/memory.h"
#include "model/text_file.h"
#include "optimizer/json_text.h"
#include "profiler/runs/json_field.h"

namespace fusescope {
namespace {

/// Old files have a letter for each byte in the place of base64, and JSON has made UTF-8 of those.
std::string bytesOfLatin1(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto lead = static_cast<std::uint8_t>(text[at]);
    if (lead > 0xC3) throw badInput("it is neither base64 nor Latin-1");
    bytes += static_cast<char>(lead < 0x80 ? lead : (lead << 6U) | (text[++at] & 0x3F));
  }
  return bytes;
}

/// The keys tell the classes apart, so it does not matter how a version spells their names.
Tensor arrayIn(const std::string& name, const Json& entry) {
  const Json& value = entry.contains("values") ? entry["values"] : entry;
  if (value.contains("tensor")) throw badInput("'{}' is a PyTorch pickle; save NumPy arrays", name);
  if (!value.contains("array") || !value["array"].is_string()) throw badInput("'{}' is not an array in base64", name);
  try {
    const auto& text = value["array"].get_ref<const std::string&>();
    std::string bytes;
    if (!absl::Base64Unescape(text, &bytes)) bytes = bytesOfLatin1(text);
    if (!bytes.starts_with("PK")) return npyFromBytes(bytes);
    const std::vector<NamedTensor> arrays = npzFromBytes(bytes);
    if (arrays.size() != 1) throw badInput("it is an archive of {}", arrays.size());
    return arrays[0].tensor;
  } catch (const Error& error) {
    throw badInput("'{}' is not a NumPy array: {}", name, error.what());
  }
}

std::vector<NamedTensor> arraysIn(const Json& iteration) {
  if (!iteration.is_object()) throw badInput("an iteration is not an object");
  std::vector<NamedTensor> tensors;
  for (const auto& [name, entry] : iteration.items()) tensors.push_back({name, arrayIn(name, entry)});
  return tensors;
}

Iterations inputsInDocument(const Json& document) {
  if (document.contains("lst")) throw badInput("it holds outputs");
  if (!document.is_array() || document.empty()) throw badInput("it is not a JSON list of iterations");
  Iterations iterations;
  for (const Json& iteration : document) iterations.push_back(arraysIn(iteration));
  return iterations;
}

std::vector<RunnerResults> outputsInDocument(const Json& document) {
  if (!document.contains("lst") || !document["lst"].is_array() || document["lst"].empty())
    throw badInput("it has no list 'lst' of runners{}", document.is_array() ? ", and may hold inputs" : "");
  std::vector<RunnerResults> runners;
  for (const Json& pair : document["lst"]) {
    if (!pair.is_array() || pair.size() != 2 || !pair[0].is_string() || !pair[1].is_array())
      throw badInput("a runner is not a name and a list of iterations");
    runners.push_back({pair[0].get<std::string>()});
    for (const Json& iteration : pair[1]) {
      if (!iteration.contains("outputs")) throw badInput("an iteration has no 'outputs'");
      runners.back().iterations.push_back(arraysIn(iteration["outputs"]));
    }
  }
  return runners;
}

template <class Read>
auto readPolygraphyFile(const std::filesystem::path& file, std::string_view kind, Read read) {
  constexpr int maxNesting = 12;
  const MappedFile mapped(file);
  const std::string_view text = mapped.text();
  requireMemory(3 * std::ssize(text), "reading " + file.string());
  try {
    if (text.starts_with('\x80')) throw badInput("it is a pickle, from before version 0.27; save it again as JSON");
    return read(parsedJson(decodedText(text), maxNesting));
  } catch (const Error& error) {
    throw badInput("{}: not {} saved by Polygraphy: {}", file.string(), kind, error.what());
  }
}

}  // namespace

Iterations readPolygraphyInputs(const std::filesystem::path& file) {
  return readPolygraphyFile(file, "inputs", inputsInDocument);
}

std::vector<RunnerResults> readPolygraphyOutputs(const std::filesystem::path& file) {
  return readPolygraphyFile(file, "outputs", outputsInDocument);
}

PolygraphyWriter::PolygraphyWriter(const std::filesystem::path& file, Kind kind)
    : m_path(file), m_file(file), m_isOfOutputs(kind == Kind::Outputs) {
  m_file.write(m_isOfOutputs ? R"({"lst": [["fusescope", [)" : "[");
}

void PolygraphyWriter::beginIteration() {
  m_file.write(m_iterations == 0 ? "\n" : ",\n");
  m_file.write(m_isOfOutputs ? R"({"outputs": {)" : "{");
}

void PolygraphyWriter::add(std::span<const std::string> names, std::span<const Tensor> tensors) {
  for (const auto& [name, tensor] : std::views::zip(names, tensors)) {
    std::string array;
    try {
      array = absl::Base64Escape(bytesOfNpy(tensor));
    } catch (const Error& error) {
      throw badInput("cannot write '{}' into {}: {}", name, m_path.string(), error.what());
    }
    m_tensors++ == 0 ? beginIteration() : m_file.write(",");
    m_file.write(formatted("\n  {}: {}{}", textOf(name, -1), m_isOfOutputs ? R"({"values": )" : "", R"({"array": ")"));
    m_file.write(array);
    m_file.write(R"(", "polygraphy_class": "ndarray"})");
    if (m_isOfOutputs) m_file.write(R"(, "polygraphy_class": "LazyArray"})");
  }
}

void PolygraphyWriter::endIteration() {
  if (std::exchange(m_tensors, 0) == 0) beginIteration();
  m_file.write(m_isOfOutputs
                   ? R"(}, "runtime": null, "runner_name": "fusescope", "polygraphy_class": "IterationResult"})"
                   : "}");
  ++m_iterations;
}

void PolygraphyWriter::commit() {
  m_file.write(m_isOfOutputs ? R"(]]], "polygraphy_class": "RunResults"})" : "]");
  m_file.write("\n");
  m_file.commit();
}

}  // namespace fusescope
