#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/graph.h"
#include "profiler/samples.h"

namespace fusescope {

/// Some rows of a raw file, whose sizes were given with its path.
struct RawRows {
  Extents whole;
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// The files that a sample is read from.
struct SampleFiles {
  std::filesystem::path source;  ///< names the sample, and is blamed for what it lacks
  /// By the inputs' places. If it is empty, `source` is an archive of tensors.
  std::map<std::size_t, std::filesystem::path> byInput;
  std::map<std::size_t, RawRows> rows;  ///< for those files that hold a batch
};

/// Works out which file is for which input of which sample, as readSamples() describes. Opens none of them.
std::vector<SampleFiles> findSampleFiles(std::span<const std::string> sources, const Graph& graph);

/// One sample, or all that a Polygraphy file holds.
std::vector<Sample> readSampleFiles(const SampleFiles& files, const Model& model, const Recipe& recipe);

/// Sorted so that `2` comes before `10`, and without hidden ones.
std::vector<std::filesystem::path> entriesOf(const std::filesystem::path& folder);

bool isPicture(const std::filesystem::path& file);

/// "the model has 2 inputs ('a', 'b'), but there are tensors for 1"
Error wrongTensorCount(const std::filesystem::path& source, const Graph& graph, std::size_t count);
/// Throws that error unless there is a tensor for each input. A training step's targets may be left out.
void requireTensorCount(const std::filesystem::path& source, const Graph& graph, std::size_t count);

}  // namespace fusescope
