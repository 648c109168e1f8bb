#include "renderers/imported_times.h"

#include <algorithm>

namespace fusescope {

Series timeSeries(const ImportedProfile& imported) {
  std::vector<double> milliseconds(imported.profile.clusters.size());
  std::ranges::transform(imported.profile.clusters, milliseconds.begin(), &ClusterProfile::milliseconds);
  Series series = timeSeries(*imported.profile.plan, milliseconds);
  series.source = Series::Source::Imported;
  const std::string providers = joined(imported.providers, ", ", std::identity());
  if (!providers.empty()) series.title += " (" + QString::fromStdString(providers).left(40) + ")";
  return series;
}

}  // namespace fusescope
