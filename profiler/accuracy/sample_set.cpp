#include "profiler/accuracy/sample_set.h"

#include <numeric>

#include "model/paths.h"
#include "profiler/inputs.h"
#include "profiler/samples/sample_files.h"

namespace fusescope {

SampleSet::SampleSet(std::size_t count, std::function<std::vector<Tensor>(std::size_t)> read)
    : m_places(count), m_read(std::move(read)) {
  std::ranges::iota(m_places, 0);
}

SampleSet::SampleSet(std::vector<std::vector<Tensor>> samples) : SampleSet(samples.size(), {}) {
  m_read = [all = std::make_shared<const decltype(samples)>(std::move(samples))](std::size_t place) {
    return (*all)[place];
  };
}

SampleSet SampleSet::inFiles(std::span<const std::string> sources, const Model& edited, const Recipe& recipe) {
  if (sources.empty()) return {};
  const auto entries = std::make_shared<std::vector<std::variant<SampleFiles, Sample>>>();
  for (SampleFiles& files : findSampleFiles(sources, *edited.graph)) {
    if (extensionOf(files.source) != ".json") {
      entries->emplace_back(std::move(files));
      continue;
    }
    // Only reading it tells how many it holds.
    for (Sample& sample : readSampleFiles(files, edited, recipe)) entries->emplace_back(std::move(sample));
  }
  return {entries->size(), [entries, edited, recipe](std::size_t place) {
            const auto* files = std::get_if<SampleFiles>(&(*entries)[place]);
            return files ? readSampleFiles(*files, edited, recipe).at(0).inputs
                         : std::get<Sample>((*entries)[place]).inputs;
          }};
}

SampleSet SampleSet::orGenerated(const Model& edited, const Recipe& recipe) const {
  if (!empty()) return *this;
  SampleSet generated(std::vector<std::vector<Tensor>>(1, usualInputs(edited, recipe)));
  generated.m_isGenerated = true;
  return generated;
}

SampleSet SampleSet::subset(std::span<const std::size_t> samples) const {
  SampleSet part = *this;
  part.m_places.clear();
  for (const std::size_t sample : samples) part.m_places.push_back(placeOf(sample));
  return part;
}

}  // namespace fusescope
