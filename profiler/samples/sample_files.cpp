#include "profiler/samples/sample_files.h"

#include <algorithm>
#include <optional>

#include "model/gradients/roles.h"
#include "model/near_names.h"
#include "model/paths.h"
#include "optimizer/input_options.h"
#include "optimizer/option_values.h"
#include "profiler/inputs/names.h"

namespace fusescope {
namespace {

namespace fs = std::filesystem;

using FilesByInput = std::map<std::size_t, fs::path>;

bool holdsOneTensor(const fs::path& file) {
  const std::string extension = extensionOf(file);
  return extension == ".npy" || extension == ".pb" || extension == ".bin" || extension == ".raw" || isPicture(file);
}

std::vector<fs::path> tensorFilesIn(const fs::path& folder) {
  std::vector<fs::path> files = entriesOf(folder);
  std::erase_if(files, [](const fs::path& file) { return !holdsOneTensor(file) || fs::is_directory(file); });
  return files;
}

void requireSource(const fs::path& path) {
  if (!fs::exists(path)) throw badInput("{}: there is no such file or folder", path.string());
}

/// Takes the sizes off the end of "batch.bin:16,3,224,224". Empty if there are none.
Extents takeSizes(fs::path& path) {
  const std::string text = path.string();
  const std::size_t colon = text.find_last_not_of("0123456789,");
  Extents sizes;
  if (colon == std::string::npos || text[colon] != ':' || fs::exists(path)) return sizes;
  double elements = 1;
  for (const std::string_view size : spelling::partsOf(std::string_view(text).substr(colon + 1), ','))
    elements *= static_cast<double>(sizes.emplace_back(spelling::integerFrom(size, 1, INT32_MAX)));
  path = text.substr(0, colon);
  requireSource(path);
  if (elements > static_cast<double>(fs::file_size(path)))
    throw badInput("{}: it has {} bytes, too few for {}", path.string(), fs::file_size(path), toString(sizes));
  return sizes;
}

class SampleFinder {
 public:
  explicit SampleFinder(const Graph& graph) : m_graph(graph), m_ownInputs(gradients::ownInputCount(graph)) {
    for (const ValueId id : graph.inputs) m_names.emplace_back(graph.values[id].name);
  }

  std::vector<SampleFiles> find(std::span<const std::string> sources) && {
    const auto isNamed = [](const std::string& source) { return source.contains('=') && !fs::exists(source); };
    if (std::ranges::any_of(sources, isNamed)) {
      addNamed(sources);
    } else if (sources.size() > 1 && m_names.size() > 1 && std::ranges::all_of(sources, holdsOneTensor) &&
               !std::ranges::all_of(sources, isPicture)) {
      addOneForEachInput({sources.begin(), sources.end()});
    } else {
      for (const std::string& source : sources) add(source);
    }
    return std::move(m_samples);
  }

 private:
  /// A file's name cannot hold all that an input's can.
  [[nodiscard]] std::optional<std::size_t> inputCalled(const fs::path& file) const {
    const auto plain = [](std::string_view name) {
      std::string text = lowerCased(std::string(name));
      std::ranges::replace_if(text, [](char letter) { return letter == '/' || letter == ':' || letter == '\\'; }, '_');
      return text;
    };
    auto found = std::ranges::find(m_names, file.stem().string());
    if (found == m_names.end()) found = std::ranges::find(m_names, plain(file.stem().string()), plain);
    return found == m_names.end() ? std::nullopt : std::optional<std::size_t>(found - m_names.begin());
  }

  [[nodiscard]] FilesByInput filesByName(const std::vector<fs::path>& files) const {
    FilesByInput byInput;
    for (const fs::path& file : files) {
      if (const auto place = inputCalled(file)) byInput.emplace(*place, file);
    }
    return byInput;
  }

  /// Empty unless the folder is one sample.
  [[nodiscard]] FilesByInput sampleIn(const fs::path& folder) const {
    std::vector<fs::path> files = tensorFilesIn(folder);
    std::ranges::stable_partition(files, [](const fs::path& file) { return extensionOf(file) == ".pb"; });
    FilesByInput numbered;
    while (true) {
      const auto next = std::ranges::find(files, formatted("input_{}", numbered.size()),
                                          [](const fs::path& file) { return lowerCased(file.stem().string()); });
      if (next == files.end()) break;
      numbered.emplace(numbered.size(), *next);
    }
    if (numbered.empty()) return filesByName(files);
    // For a model of one input, numbered arrays are as many samples; ONNX's own test data never is.
    if (m_ownInputs == 1 && numbered.size() > m_names.size() && extensionOf(numbered[0]) != ".pb") return {};
    requireTensorCount(folder, m_graph, numbered.size());
    return numbered;
  }

  [[nodiscard]] std::size_t inputFor(const fs::path& file) const {
    if (const auto named = inputCalled(file)) return *named;
    if (m_ownInputs == 1) return 0;
    const auto takesPictures = [&](ValueId id) {
      const TensorType& type = m_graph.values[id].type;
      return type.shape && type.shape->size() == 4;
    };
    const auto image = std::ranges::find_if(m_graph.inputs, takesPictures);
    if (!isPicture(file) || image == m_graph.inputs.end()) throw wrongTensorCount(file, m_graph, 1);
    return image - m_graph.inputs.begin();
  }

  void add(const fs::path& path) {
    requireSource(path);
    if (fs::is_directory(path)) {
      addFolder(path);
    } else if (holdsOneTensor(path)) {
      m_samples.push_back({path, {{inputFor(path), path}}});
    } else if (extensionOf(path) == ".npz" || extensionOf(path) == ".json") {
      m_samples.push_back({path});
    } else {
      throw badInput("{}: inputs are a folder, or a .npy, .npz, .pb, .bin, .json, .png or .jpg file", path.string());
    }
  }

  void addFolder(const fs::path& folder) {
    if (FilesByInput files = sampleIn(folder); !files.empty() || m_names.empty()) {
      m_samples.push_back({folder, std::move(files)});
      return;
    }
    const std::size_t before = m_samples.size();
    for (const fs::path& entry : entriesOf(folder)) {
      if (fs::is_directory(entry)) {
        if (FilesByInput files = sampleIn(entry); !files.empty()) m_samples.push_back({entry, std::move(files)});
      } else if ((holdsOneTensor(entry) && !entry.filename().string().starts_with("output_")) ||
                 extensionOf(entry) == ".npz") {
        add(entry);
      }
    }
    if (m_samples.size() == before)
      throw badInput("{}: the folder holds no input_0.pb, and no samples", folder.string());
  }

  void addOneForEachInput(const std::vector<fs::path>& files) {
    std::ranges::for_each(files, requireSource);
    FilesByInput byInput = filesByName(files);
    if (byInput.size() != files.size()) {
      requireTensorCount(files[0], m_graph, files.size());
      byInput.clear();
      for (std::size_t place = 0; place < files.size(); ++place) byInput[place] = files[place];
    }
    m_samples.push_back({files[0], std::move(byInput)});
  }

  /// One input's share of a sample.
  struct Share {
    fs::path file;
    std::optional<RawRows> rows;
  };

  /// As many rows at a time as the input takes, or one where it takes any number.
  [[nodiscard]] std::vector<Share> sharesOfBatch(const fs::path& file, const Extents& sizes, std::size_t place) const {
    const std::optional<Shape>& shape = m_graph.values[m_graph.inputs[place]].type.shape;
    const std::int64_t count = shape && !shape->empty() ? shape->front().number().value_or(1) : 1;
    if (count == 0 || sizes[0] % count != 0) {
      throw badInput("{}: a batch of {} cannot be cut into the {} that input '{}' takes", file.string(), sizes[0],
                     count, m_names[place]);
    }
    std::vector<Share> shares;
    for (std::int64_t first = 0; first < sizes[0]; first += count)
      shares.push_back({file, RawRows{sizes, first, count}});
    return shares;
  }

  [[nodiscard]] std::vector<Share> sharesAt(fs::path path, std::size_t place) const {
    if (const Extents sizes = takeSizes(path); !sizes.empty()) return sharesOfBatch(path, sizes, place);
    requireSource(path);
    if (!fs::is_directory(path)) return {Share{path}};
    std::vector<Share> shares;
    for (const fs::path& file : tensorFilesIn(path)) shares.push_back({file});
    if (shares.empty()) throw badInput("{}: the folder holds no tensors or pictures", path.string());
    return shares;
  }

  /// Folders and batches pair up one by one, and a single file is in every sample.
  void addNamed(std::span<const std::string> sources) {
    std::map<std::size_t, std::vector<Share>> lists;
    for (const std::string& source : sources) {
      const std::size_t equals = source.find('=');
      if (equals == std::string::npos) throw badInput("{}: give each file as INPUT=PATH, or none", source);
      const std::string name = source.substr(0, equals);
      const auto input = std::ranges::find(m_names, name);
      if (input == m_names.end()) {
        throw badInput("{}: there is no such file, and the model has no input '{}'{}", source, name,
                       suggestion(name, m_names));
      }
      const std::size_t place = input - m_names.begin();
      lists[place].append_range(sharesAt(source.substr(equals + 1), place));
    }
    const std::vector<Share>& longest =
        std::ranges::max_element(lists, {}, [](const auto& list) { return list.second.size(); })->second;
    for (const Share& share : longest) m_samples.push_back({share.file});
    for (const auto& [place, shares] : lists) {
      if (shares.size() != 1 && shares.size() != longest.size()) {
        throw badInput("input '{}' has {} files, and another has {}", m_names[place], shares.size(), longest.size());
      }
      for (std::size_t i = 0; i < m_samples.size(); ++i) {
        const Share& share = shares[i % shares.size()];
        m_samples[i].byInput[place] = share.file;
        if (share.rows) m_samples[i].rows[place] = *share.rows;
      }
    }
  }

  const Graph& m_graph;
  std::size_t m_ownInputs;
  std::vector<std::string_view> m_names;
  std::vector<SampleFiles> m_samples;
};

}  // namespace

std::vector<SampleFiles> findSampleFiles(std::span<const std::string> sources, const Graph& graph) {
  try {
    return SampleFinder(graph).find(sources);
  } catch (const fs::filesystem_error& error) {
    throw badInput("{}: {}", error.path1().string(), error.code().message());
  }
}

std::vector<fs::path> entriesOf(const fs::path& folder) {
  const auto padded = [](const fs::path& entry) {
    constexpr std::size_t digits = 12;
    const std::string name = entry.filename().string();
    std::string key;
    for (std::size_t at = 0; at < name.size();) {
      const std::size_t run = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
      if (run > 0) key.append(digits - std::min(run, digits), '0');
      key += name.substr(at, std::max<std::size_t>(run, 1));
      at += std::max<std::size_t>(run, 1);
    }
    return key + '/' + name;
  };
  std::map<std::string, fs::path> sorted;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with('.')) sorted.emplace(padded(entry.path()), entry.path());
  }
  std::vector<fs::path> entries;
  entries.reserve(sorted.size());
  for (auto& [key, entry] : sorted) entries.push_back(std::move(entry));
  return entries;
}

bool isPicture(const fs::path& file) {
  const std::string extension = extensionOf(file);
  return extension == ".png" || extension == ".jpg" || extension == ".jpeg";
}

void requireTensorCount(const fs::path& source, const Graph& graph, std::size_t count) {
  if (count != graph.inputs.size() && count != gradients::ownInputCount(graph))
    throw wrongTensorCount(source, graph, count);
}

Error wrongTensorCount(const fs::path& source, const Graph& graph, std::size_t count) {
  return badInput(
      "{}: the model has {} inputs ({}), but there are tensors for {}", source.string(), graph.inputs.size(),
      joined(graph.inputs, ", ", [&](ValueId id) { return formatted("'{}'", graph.values[id].name); }), count);
}

}  // namespace fusescope
