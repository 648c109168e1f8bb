#include "profiler/accuracy/recorded_runs.h"

#include <algorithm>

#include "model/error.h"
#include "model/near_names.h"
#include "model/paths.h"
#include "model/units.h"
#include "model/value_file.h"
#include "profiler/inputs/names.h"
#include "profiler/samples/sample_files.h"
#include "profiler/value_names.h"

namespace fusescope {
namespace {

namespace fs = std::filesystem;

/// `wanted` is a runner's number, counted from 1, or a part of its name.
Iterations iterationsOfRunner(const fs::path& file, const std::string& wanted) {
  std::vector<RunnerResults> runners = readPolygraphyOutputs(file);
  std::vector<std::size_t> matches;
  for (std::size_t place = 0; place < runners.size(); ++place) {
    if (wanted == std::to_string(place + 1)) return std::move(runners[place].iterations);
    if (runners[place].runner.contains(wanted)) matches.push_back(place);
  }
  if (matches.size() == 1) return std::move(runners[matches[0]].iterations);
  throw badInput("{0} has the results of {1}; choose one by its number or a part of its name, as in {0}:1",
                 file.string(),
                 joined(runners, " and ", [](const RunnerResults& each) { return formatted("'{}'", each.runner); }));
}

std::optional<fs::path> outputFileIn(const fs::path& folder, std::size_t place) {
  for (const fs::path& file : entriesOf(folder)) {
    const bool isTensor = extensionOf(file) == ".pb" || extensionOf(file) == ".npy";
    if (isTensor && lowerCased(file.stem().string()) == formatted("output_{}", place)) return file;
  }
  return std::nullopt;
}

std::vector<fs::path> recordingsIn(const fs::path& source) {
  if (!fs::is_directory(source) || outputFileIn(source, 0)) return {source};
  std::vector<fs::path> entries = entriesOf(source);
  std::erase_if(entries, [](const fs::path& entry) {
    return fs::is_directory(entry) ? !outputFileIn(entry, 0) : extensionOf(entry) != ".npz";
  });
  if (entries.empty()) throw badInput("{}: the folder holds no output_0.pb, and no samples' outputs", source.string());
  return entries;
}

/// Those that have no names of their own are the outputs, in order.
std::vector<NamedTensor> readRecording(const fs::path& source, const Graph& graph) {
  std::vector<NamedTensor> tensors;
  if (extensionOf(source) == ".npz") {
    tensors = readNpz(source);
    if (tensors.empty() || tensors[0].name != "arr_0") return tensors;
  }
  const bool isFolder = fs::is_directory(source);
  for (std::size_t place = 0; place < graph.outputs.size(); ++place) {
    const Value& output = graph.values[graph.outputs[place]];
    if (place == tensors.size()) {
      const std::optional<fs::path> file = isFolder ? outputFileIn(source, place) : source;
      if (!file || (!isFolder && place > 0)) break;
      if (extensionOf(*file) != ".npy" && extensionOf(*file) != ".pb")
        throw badInput("{}: recorded outputs are a folder, or a .json, .npz, .npy or .pb file", file->string());
      tensors.push_back(extensionOf(*file) == ".npy" ? NamedTensor{"", readNpy(*file)}
                                                     : readValueProto(*file, output.type));
    }
    tensors[place].name = output.name;
  }
  return tensors;
}

}  // namespace

RecordedRuns::RecordedRuns(fs::path source, const Model& edited) : m_source(std::move(source)), m_graph(edited.graph) {
  const std::string text = m_source.string();
  const std::size_t ending = fs::exists(m_source) ? std::string::npos : lowerCased(text).rfind(".json:");
  const std::size_t colon = text.find(':', ending);
  const fs::path file = text.substr(0, colon);
  if (!fs::exists(file)) throw badInput("{}: there is no such file or folder", file.string());
  if (extensionOf(file) == ".json" && !fs::is_directory(file)) {
    m_iterations = iterationsOfRunner(file, colon == std::string::npos ? "" : text.substr(colon + 1));
  } else {
    m_files = recordingsIn(file);
  }
  m_first = read(0);
  std::ignore = tensorsOf(0, namesOfValues(*m_graph, m_graph->outputs));
}

RecordedRuns::TensorsByName RecordedRuns::read(std::size_t sample) const {
  const std::size_t count = m_iterations.size() + m_files.size();
  if (sample >= count) {
    throw badInput("{} has the results of {}, and there are more samples", name(),
                   counted(static_cast<std::int64_t>(count), "run"));
  }
  TensorsByName tensors;
  for (const NamedTensor& each : m_files.empty() ? m_iterations[sample] : readRecording(m_files[sample], *m_graph))
    tensors.emplace(each.name, each.tensor);
  return tensors;
}

std::vector<Tensor> RecordedRuns::tensorsOf(std::size_t sample, std::span<const std::string> names) const {
  const TensorsByName all = sample == 0 ? m_first : read(sample);
  std::vector<Tensor> tensors;
  for (const std::string& wanted : names) {
    if (!all.contains(wanted)) {
      std::vector<std::string_view> present;
      for (const auto& entry : all) present.emplace_back(entry.first);
      throw badInput("{} has no tensor '{}' for sample {}{}", name(), wanted, sample + 1, suggestion(wanted, present));
    }
    tensors.push_back(all.at(wanted));
  }
  return tensors;
}

}  // namespace fusescope
