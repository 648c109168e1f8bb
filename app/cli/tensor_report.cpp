#include "app/cli/tensor_report.h"

#include <algorithm>
#include <array>

#include "model/analysis/weight_statistics.h"
#include "model/numeric.h"
#include "model/system/files.h"
#include "model/units.h"
#include "profiler/tensor_image.h"
#include "profiler/tensor_output.h"

namespace fusescope::cli {
namespace {

/// Only an empty bin is blank.
std::string sparklineOf(const std::vector<std::int64_t>& histogram) {
  static constexpr std::array bars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::int64_t tallest = std::max<std::int64_t>(std::ranges::max(histogram), 1);
  return joined(histogram, "", [&](std::int64_t count) { return bars.at((count * 8 + tallest - 1) / tallest); });
}

}  // namespace

void TensorReport::add(const std::string& sample, std::span<const std::string> names, std::span<const Tensor> tensors,
                       const std::filesystem::path& folder) {
  makeFolder(folder);
  for (std::size_t place = 0; place < tensors.size(); ++place) {
    const NamedTensor named{names[place], tensors[place]};
    const auto stem = [&](const std::string& suffix) {
      return folder.empty() ? folder : folder / formatted("output_{}{}", place, suffix);
    };
    // Only a .pb file can hold a sequence. For the others, each item gets a file.
    const bool isSplit = named.tensor.container() && m_kind != "pb";
    const std::string file = isSplit ? "" : save(named, stem(""));
    Json entry{{"name", named.name},
               {"type", nameOf(named.tensor.type())},
               {"shape", named.tensor.extents()},
               {"file", file.empty() ? Json() : Json(file)},
               {"statistics", addRow(sample, named, file)}};
    if (named.tensor.container()) {
      Json& items = entry["items"] = Json::array();
      for (const NamedTensor& item : plainTensorsOf(named)) {
        const std::string itemFile = isSplit ? save(item, stem(formatted("_{}", items.size()))) : "";
        items.push_back({{"name", item.name},
                         {"shape", item.tensor.extents()},
                         {"file", itemFile.empty() ? Json() : Json(itemFile)},
                         {"statistics", addRow(sample, item, itemFile)}});
      }
    }
    m_entries.push_back(std::move(entry));
  }
}

std::string TensorReport::save(const NamedTensor& named, const std::filesystem::path& stem) const {
  if (stem.empty()) return {};
  if (m_kind == "png" && !TensorImage::of(named.tensor, m_axes)) {
    log(Level::Warning,
        formatted("'{}' is {}, which makes no image, so it is written as .npy", named.name, named.tensor.describe()));
    saveTensor(named, stem.string() + ".npy");
    return stem.string() + ".npy";
  }
  saveTensor(named, stem.string() + "." + m_kind, m_axes);
  return stem.string() + "." + m_kind;
}

Json TensorReport::addRow(const std::string& sample, const NamedTensor& named, const std::string& file) {
  constexpr int bins = 12;
  const Tensor& tensor = named.tensor;
  const std::string name = elided(sample.empty() ? named.name : sample + ": " + named.name, 40);
  const std::string values = elided(leadingElements(tensor, 3), 44);
  if (tensor.container() || !isNumeric(tensor.type()) || tensor.size() == 0) {
    m_table.add({name, tensor.describe(), "", "", "", "", values, file});
    return {};
  }
  const WeightStatistics s = statisticsOf(tensor, bins);
  const std::string flaws = s.nans + s.infinities == 0 ? "" : formatted(" {} NaN, {} infinite", s.nans, s.infinities);
  m_table.add({name, tensor.describe(), formatNumber(s.min), formatNumber(s.mean), formatNumber(s.max),
               sparklineOf(s.histogram) + flaws, values, file});
  return {{"min", s.min},
          {"max", s.max},
          {"mean", s.mean},
          {"std", s.standardDeviation},
          {"zeros", s.zeros},
          {"nans", s.nans},
          {"infinities", s.infinities},
          {"histogram", s.histogram}};
}

}  // namespace fusescope::cli
