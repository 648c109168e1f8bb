#include "profiler/samples.h"

#include <algorithm>
#include <cctype>

#include "model/numeric.h"
#include "model/tensor_file.h"
#include "profiler/polygraphy.h"

namespace fusescope {
namespace {

namespace fs = std::filesystem;

std::string extensionOf(const fs::path& file) {
  std::string extension = file.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

fs::path numberedInput(const fs::path& folder, std::size_t place) { return folder / formatted("input_{}.pb", place); }

bool isSample(const fs::path& path) {
  if (path.filename().string().starts_with('.')) return false;
  if (fs::is_directory(path)) return fs::exists(numberedInput(path, 0));
  const std::string extension = extensionOf(path);
  return extension == ".npy" || extension == ".npz";
}

/// NumPy makes float64 and int64 unless it is told otherwise, so a number is converted where that loses only digits.
Tensor convertedFor(const Value& input, const Tensor& tensor, const fs::path& source) {
  const ElementType type = input.type.element;
  if (tensor.type() == type || type == ElementType::Unknown) return tensor;
  if (isNumeric(type) && isNumeric(tensor.type())) {
    const std::vector<double> values = tensor.toDoubles();
    Tensor converted = tensorOfReals(type, tensor.extents(), values);
    if (isFloat(type) ? isFloat(tensor.type()) : converted.toDoubles() == values) return converted;
  }
  throw badInput("{}: input '{}' is {}, but {} was given", source.string(), input.name, nameOf(type),
                 nameOf(tensor.type()));
}

/// By name where the tensors have names of their own, and otherwise in order.
Sample arranged(const std::vector<NamedTensor>& tensors, const Graph& graph, const fs::path& source, bool byName) {
  const auto describe = [&](ValueId id) { return formatted("'{}'", graph.values[id].name); };
  if (!byName && tensors.size() != graph.inputs.size()) {
    throw badInput("{}: the model has {} inputs ({}), but there are tensors for {}", source.string(),
                   graph.inputs.size(), joined(graph.inputs, ", ", describe), tensors.size());
  }
  Sample sample{.name = (source.has_filename() ? source : source.parent_path()).stem().string()};
  for (std::size_t place = 0; place < graph.inputs.size(); ++place) {
    const Value& input = graph.values[graph.inputs[place]];
    const auto found = byName ? std::ranges::find(tensors, input.name, &NamedTensor::name)
                              : tensors.begin() + static_cast<std::ptrdiff_t>(place);
    if (found == tensors.end()) {
      throw badInput("{}: there is no tensor for input '{}', only {}", source.string(), input.name,
                     joined(tensors, ", ", [](const NamedTensor& each) { return formatted("'{}'", each.name); }));
    }
    sample.inputs.push_back(convertedFor(input, found->tensor, source));
  }
  return sample;
}

Sample readSample(const fs::path& path, const Graph& graph) {
  const std::string extension = extensionOf(path);
  std::vector<NamedTensor> tensors;
  bool byName = false;
  if (fs::is_directory(path)) {
    while (fs::exists(numberedInput(path, tensors.size()))) {
      tensors.push_back(readTensorProto(numberedInput(path, tensors.size())));
    }
  } else if (extension == ".pb") {
    tensors = {readTensorProto(path)};
  } else if (extension == ".npy") {
    tensors = {{"", readNpy(path)}};
  } else if (extension == ".npz") {
    tensors = readNpz(path);
    const bool unnamed = !tensors.empty() && tensors[0].name == "arr_0";
    byName = !unnamed && (tensors.size() > 1 || graph.inputs.size() > 1);
  } else {
    throw badInput("{}: inputs are a folder of input_N.pb, or a .pb, .npy, .npz or .json file", path.string());
  }
  Sample sample = arranged(tensors, graph, path, byName);
  if (fs::is_directory(path)) sample.name += path.extension().string();
  return sample;
}

}  // namespace

std::vector<Sample> readSamples(const fs::path& path, const Model& model) {
  const Graph& graph = *model.graph;
  if (!fs::exists(path)) throw badInput("{}: there is no such file or folder", path.string());
  std::vector<Sample> samples;
  if (!fs::is_directory(path) && extensionOf(path) == ".json") {
    for (const auto& tensors : readPolygraphyInputs(path)) {
      samples.push_back(arranged(tensors, graph, path, true));
      samples.back().name += formatted("_{}", samples.size() - 1);
    }
    return samples;
  }
  if (!fs::is_directory(path) || fs::exists(numberedInput(path, 0)) || graph.inputs.empty()) {
    return {readSample(path, graph)};
  }

  std::vector<fs::path> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    if (isSample(entry.path())) entries.push_back(entry.path());
  }
  if (entries.empty()) throw badInput("{}: the folder holds no input_0.pb, and no samples", path.string());
  std::ranges::sort(entries);
  samples.reserve(entries.size());
  for (const fs::path& entry : entries) samples.push_back(readSample(entry, graph));
  return samples;
}

}  // namespace fusescope
