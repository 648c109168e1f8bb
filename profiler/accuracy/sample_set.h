#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/graph.h"
#include "optimizer/recipe.h"

namespace fusescope {

/// Inner tensors are fetched so many bytes at a time, or singly if one is larger.
constexpr std::int64_t usualWindowBytes = std::int64_t{256} << 20;

/// The inputs of some runs, which need not be in memory together. Cheap to copy.
class SampleSet {
 public:
  /// With no sample.
  SampleSet() = default;
  /// Each has a tensor for every input.
  explicit SampleSet(std::vector<std::vector<Tensor>> samples);

  /// As readSamples(), but a sample's files are read each time that it is wanted. No source gives no sample.
  static SampleSet inFiles(std::span<const std::string> sources, const Model& edited, const Recipe& recipe);
  /// These samples or, if there is none, one of seeded inputs, in the Recipe's shapes or usual ones.
  [[nodiscard]] SampleSet orGenerated(const Model& edited, const Recipe& recipe) const;

  [[nodiscard]] std::size_t size() const { return m_places.size(); }
  [[nodiscard]] bool empty() const { return m_places.empty(); }
  [[nodiscard]] bool isGenerated() const { return m_isGenerated; }
  [[nodiscard]] std::vector<Tensor> at(std::size_t sample) const { return m_read(m_places.at(sample)); }

  /// Some of them, in this order.
  [[nodiscard]] SampleSet subset(std::span<const std::size_t> samples) const;
  /// Where a sample was in the whole set, which is where a file of outputs has its results.
  [[nodiscard]] std::size_t placeOf(std::size_t sample) const { return m_places.at(sample); }

 private:
  SampleSet(std::size_t count, std::function<std::vector<Tensor>(std::size_t)> read);

  std::vector<std::size_t> m_places;
  std::function<std::vector<Tensor>(std::size_t)> m_read;
  bool m_isGenerated = false;
};

}  // namespace fusescope
