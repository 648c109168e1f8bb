#include "profiler/samples.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/distinct.h"
#include "model/gradients/roles.h"
#include "model/numeric.h"
#include "model/paths.h"
#include "model/value_file.h"
#include "profiler/accuracy/polygraphy.h"
#include "profiler/inputs.h"
#include "profiler/samples/readers.h"
#include "profiler/samples/sample_files.h"

namespace fusescope {
namespace {

namespace fs = std::filesystem;

/// NumPy makes float64 and int64 unless it is told otherwise, so a number is converted where that loses only digits.
Tensor convertedFor(const Value& input, const Tensor& tensor, const fs::path& source) {
  const ElementType type = input.type.element;
  if (tensor.type() == type || type == ElementType::Unknown) return tensor;
  if (isNumeric(type) && isNumeric(tensor.type()) && !tensor.container()) {
    const std::vector<double> values = tensor.toDoubles();
    Tensor converted = tensorOfReals(type, tensor.extents(), values);
    const auto overflows = [&](double value) { return std::isfinite(value) && std::isinf(roundedTo(type, value)); };
    if (const auto large = std::ranges::find_if(values, overflows); large != values.end())
      throw badInput("{}: input '{}' is {}, which cannot hold {:.3g}", source.string(), input.name, nameOf(type),
                     *large);
    if (isAnyFloat(type) ? isFloat(tensor.type()) : converted.toDoubles() == values) return converted;
  }
  throw badInput("{}: input '{}' is {}, but {} was given", source.string(), input.name, nameOf(type),
                 nameOf(tensor.type()));
}

/// An array goes into the sequence or optional that its input is, as the only item.
Tensor suitedTo(const Value& input, const Tensor& given, const fs::path& source) {
  Tensor tensor = convertedFor(input, given, source);
  if (tensor.container()) return tensor;
  for (const Container container : input.type.containers | std::views::reverse) {
    if (container == Container::Map)
      throw badInput("{}: input '{}' is a map, and this is not", source.string(), input.name);
    tensor = Tensor::holding(container, tensor.type(), {tensor});
  }
  return tensor;
}

class SampleReader {
 public:
  SampleReader(const Model& model, const Recipe& recipe) : m_model(model), m_graph(*model.graph), m_recipe(recipe) {}

  void read(const SampleFiles& files) {
    if (!files.byInput.empty() || fs::is_directory(files.source)) {
      add(fromFiles(files), files.source);
    } else if (extensionOf(files.source) == ".npz") {
      const std::vector<NamedTensor> tensors = readNpz(files.source);
      const bool unnamed = !tensors.empty() && tensors[0].name == "arr_0";
      add(fromArchive(tensors, files.source, !unnamed && (tensors.size() > 1 || gradients::ownInputCount(m_graph) > 1)),
          files.source);
    } else {
      for (std::size_t place = 0; const auto& tensors : readPolygraphyInputs(files.source)) {
        add(fromArchive(tensors, files.source, true), files.source, formatted("_{}", place++));
      }
    }
  }

  std::vector<Sample> samples() && { return std::move(m_samples); }

 private:
  [[nodiscard]] const Value& inputAt(std::size_t place) const { return m_graph.values[m_graph.inputs[place]]; }

  void add(Sample sample, const fs::path& source, const std::string& suffix = {}) {
    const fs::path named = fs::absolute(source).lexically_normal();
    const std::string name = fs::is_directory(source)
                                 ? (named.has_filename() ? named : named.parent_path()).filename().string()
                                 : named.stem().string() + suffix;
    sample.name = claimName(m_names, name);
    m_samples.push_back(std::move(sample));
  }

  /// By name where the tensors have names of their own, and otherwise in order.
  [[nodiscard]] Sample fromArchive(const std::vector<NamedTensor>& tensors, const fs::path& source, bool byName) const {
    if (!byName) requireTensorCount(source, m_graph, tensors.size());
    Sample sample{.inputs = std::vector<Tensor>(m_graph.inputs.size())};
    InputShapes shapes;
    for (std::size_t place = 0; place < (byName ? m_graph.inputs.size() : tensors.size()); ++place) {
      const Value& input = inputAt(place);
      const auto found = byName ? std::ranges::find(tensors, input.name, &NamedTensor::name)
                                : tensors.begin() + static_cast<std::ptrdiff_t>(place);
      if (found == tensors.end()) {
        if (place >= gradients::ownInputCount(m_graph)) continue;
        throw badInput("{}: there is no tensor for input '{}', only {}", source.string(), input.name,
                       joined(tensors, ", ", [](const NamedTensor& each) { return formatted("'{}'", each.name); }));
      }
      shapes[input.name] = found->tensor.extents();
      sample.inputs[place] = suitedTo(input, found->tensor, source);
    }
    return completed(std::move(sample), shapes);
  }

  [[nodiscard]] NotedTensor fromFile(const fs::path& file, const Value& input) const {
    const std::string extension = extensionOf(file);
    if (extension == ".npy") return {readNpy(file)};
    if (extension == ".pb") return {readValueProto(file, input.type).tensor};
    const InputReading reading{input, statedShape(m_model, m_recipe, input), m_recipe};
    if (isPicture(file)) return readPicture(file, reading);
    if (extension == ".bin" || extension == ".raw") return readRaw(file, reading);
    throw badInput("{}: one input is a .npy, .pb, .bin, .png or .jpg file", file.string());
  }

  [[nodiscard]] Sample fromFiles(const SampleFiles& files) const {
    Sample sample{.inputs = std::vector<Tensor>(m_graph.inputs.size())};
    InputShapes shapes;
    for (const auto& [place, file] : files.byInput) {
      auto [tensor, note] = files.rows.contains(place) ? readRawRows(file, inputAt(place), files.rows.at(place))
                                                       : fromFile(file, inputAt(place));
      shapes[inputAt(place).name] = tensor.extents();
      sample.inputs[place] = suitedTo(inputAt(place), tensor, file);
      sample.followsShapes = sample.followsShapes || isPicture(file);
      if (!note.empty()) sample.notes.push_back(std::move(note));
    }
    return completed(std::move(sample), shapes);
  }

  /// Generates the inputs that `shapes` does not name.
  [[nodiscard]] Sample completed(Sample sample, const InputShapes& shapes) const {
    if (shapes.size() == m_graph.inputs.size()) return sample;
    const std::vector<Tensor> generated = seededInputs(m_model, shapesAround(m_model, m_recipe, shapes));
    std::vector<std::string> names;
    for (std::size_t place = 0; place < generated.size(); ++place) {
      if (shapes.contains(inputAt(place).name)) continue;
      sample.inputs[place] = generated[place];
      names.push_back(formatted("'{}'", inputAt(place).name));
    }
    sample.notes.push_back("generated, for want of a file: " + joined(names, ", ", std::identity()));
    return sample;
  }

  const Model& m_model;
  const Graph& m_graph;
  const Recipe& m_recipe;
  std::vector<Sample> m_samples;
  std::set<std::string> m_names;
};

}  // namespace

std::vector<Sample> readSamples(std::span<const std::string> sources, const Model& model, const Recipe& recipe,
                                const std::stop_token& stop) {
  SampleReader reader(model, recipe);
  for (const SampleFiles& files : findSampleFiles(sources, *model.graph)) {
    throwIfCancelled(stop);
    reader.read(files);
  }
  return std::move(reader).samples();
}

std::vector<Sample> readSampleFiles(const SampleFiles& files, const Model& model, const Recipe& recipe) {
  SampleReader reader(model, recipe);
  reader.read(files);
  return std::move(reader).samples();
}

std::vector<Sample> readSamples(const fs::path& path, const Model& model, const Recipe& recipe) {
  const std::string source = path.string();
  return readSamples(std::span(&source, 1), model, recipe);
}

}  // namespace fusescope
