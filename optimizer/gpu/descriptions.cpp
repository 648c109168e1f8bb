#include <algorithm>

#include "model/text.h"
#include "model/units.h"
#include "optimizer/gpu/passes.h"

namespace fusescope::gpu {
namespace {

void describe(const Kernel& launch, const Contraction& work, Cluster& cluster) {
  const Workgroup& tile = work.workgroup;
  cluster.implementation = formatted("GLSL, {} of {}×{}", counted(launch.tasks, "tile"), tile.rows, tile.columns);
  cluster.loops = {{"rows", work.row.extent, std::min<std::int64_t>(tile.rows, work.row.extent)},
                   {"columns", work.column.extent, std::min<std::int64_t>(tile.columns, work.column.extent)},
                   {"depth", work.depthSize(),
                    std::min<std::int64_t>(tile.depth > 0 ? tile.depth : kernel::ceilDiv(work.depthSize(), tile.slices),
                                           work.depthSize())}};
  if (work.batch.extent > 1) cluster.loops.insert(cluster.loops.begin(), {"batch", work.batch.extent, 1});
}

void describe(const Kernel& launch, const LoopNest& nest, Cluster& cluster) {
  if (nest.members.size() > 1) {
    cluster.implementation = formatted("GLSL, {} in shared memory", counted(launch.tasks, "tile"));
    return;
  }
  cluster.implementation = "GLSL, element by element";
  for (Cluster::Loop& loop : cluster.loops) loop.tile = loop.extent;
}

}  // namespace

void describeWorkgroups(const Draft& draft, std::span<Cluster> clusters) {
  std::vector<bool> hasContraction(clusters.size());
  for (const Kernel& launch : draft.schedule.kernels) {
    if (!launch.onGpu || launch.isPatched) continue;
    if (const auto* work = std::get_if<Contraction>(&launch.work)) {
      describe(launch, *work, clusters[launch.cluster]);
      hasContraction[launch.cluster] = true;
    } else if (!hasContraction[launch.cluster]) {
      describe(launch, std::get<LoopNest>(launch.work), clusters[launch.cluster]);
    }
  }
}

}  // namespace fusescope::gpu
