#include "profiler/profile_messages.h"

#include <ranges>

#include "optimizer/plan.h"
#include "profiler/observation_messages.h"

namespace fusescope::protocol {
namespace {

std::vector<NodePath> pathsOf(const auto& messages) {
  std::vector<NodePath> paths;
  paths.reserve(messages.size());
  for (const wire::Cluster::Path& path : messages) paths.push_back({std::vector(std::from_range, path.steps())});
  return paths;
}

void encodeCluster(const Cluster& cluster, wire::Cluster& message) {
  message.set_kind(std::to_underlying(cluster.kind));
  message.set_phase(std::to_underlying(cluster.phase));
  message.set_name(cluster.name);
  message.set_summary(cluster.summary);
  message.set_implementation(cluster.implementation);
  message.set_precision(cluster.precision);
  message.set_emulation(cluster.emulation);
  message.mutable_nodes()->Assign(cluster.nodes.begin(), cluster.nodes.end());
  for (const NodePath& path : cluster.origins)
    message.add_origins()->mutable_steps()->Assign(path.steps.begin(), path.steps.end());
  for (const Cluster::Input& input : cluster.inputs) {
    wire::Cluster::Input& encoded = *message.add_inputs();
    encoded.set_cluster(input.cluster);
    encoded.set_graph_input(input.graphInput);
    encodeType(input.type, input.extents, *encoded.mutable_type());
    const auto& [reason, remedy, rule, node] = input.obstacle;
    encoded.set_obstacle(reason);
    encoded.set_remedy(std::to_underlying(remedy));
    encoded.set_remedy_rule(rule);
    encoded.mutable_remedy_node()->mutable_steps()->Assign(node.steps.begin(), node.steps.end());
  }
  message.mutable_graph_outputs()->Assign(cluster.graphOutputs.begin(), cluster.graphOutputs.end());
  for (const Cluster::Loop& loop : cluster.loops) {
    wire::Cluster::Loop& encoded = *message.add_loops();
    encoded.set_name(loop.name);
    encoded.set_extent(loop.extent);
    encoded.set_tile(loop.tile);
  }
  for (const Cluster::Buffer& buffer : cluster.buffers) {
    wire::Cluster::Buffer& encoded = *message.add_buffers();
    encoded.set_name(buffer.name);
    encodeType(buffer.type, buffer.extents, *encoded.mutable_type());
    encoded.mutable_tile()->Assign(buffer.tile.begin(), buffer.tile.end());
    encoded.mutable_halo()->Assign(buffer.halo.begin(), buffer.halo.end());
    encoded.set_bytes(buffer.bytes);
    encoded.set_slides(buffer.slides);
    for (const NodePath& path : buffer.origins)
      encoded.add_origins()->mutable_steps()->Assign(path.steps.begin(), path.steps.end());
    encoded.mutable_region_start()->Assign(buffer.regionStart.begin(), buffer.regionStart.end());
    encoded.mutable_region()->Assign(buffer.region.begin(), buffer.region.end());
  }
  message.set_boundary(cluster.boundary);
  message.set_repeats(cluster.repeats);
  message.set_macs(cluster.macs);
  message.set_executed_macs(cluster.executedMacs);
  message.set_idle_macs(cluster.idleMacs);
  message.set_odd_channels(cluster.oddChannels);
  message.set_moved_bytes(cluster.movedBytes);
  message.set_moved_weight_bytes(cluster.movedWeightBytes);
  message.set_weight_bytes(cluster.weightBytes);
  message.set_own_bytes(cluster.ownBytes);
  message.set_live_bytes(cluster.liveBytes);
}

Cluster decodeCluster(const wire::Cluster& message) {
  Cluster cluster{.kind = static_cast<Cluster::Kind>(message.kind()),
                  .phase = static_cast<Cluster::Phase>(message.phase()),
                  .name = std::string(message.name()),
                  .summary = std::string(message.summary()),
                  .implementation = std::string(message.implementation()),
                  .precision = std::string(message.precision()),
                  .emulation = std::string(message.emulation()),
                  .nodes = std::vector(std::from_range, message.nodes()),
                  .origins = pathsOf(message.origins()),
                  .graphOutputs = std::vector(std::from_range, message.graph_outputs()),
                  .boundary = std::string(message.boundary()),
                  .repeats = message.repeats(),
                  .macs = message.macs(),
                  .executedMacs = message.executed_macs(),
                  .idleMacs = message.idle_macs(),
                  .oddChannels = message.odd_channels(),
                  .movedBytes = message.moved_bytes(),
                  .movedWeightBytes = message.moved_weight_bytes(),
                  .weightBytes = message.weight_bytes(),
                  .ownBytes = message.own_bytes(),
                  .liveBytes = message.live_bytes()};
  for (const wire::Cluster::Input& input : message.inputs()) {
    Obstacle obstacle{std::string(input.obstacle()),
                      static_cast<Obstacle::Remedy>(input.remedy()),
                      std::string(input.remedy_rule()),
                      {std::vector(std::from_range, input.remedy_node().steps())}};
    cluster.inputs.push_back({input.cluster(), input.graph_input(), static_cast<ElementType>(input.type().element()),
                              std::vector(std::from_range, input.type().extents()), std::move(obstacle)});
  }
  for (const wire::Cluster::Loop& loop : message.loops())
    cluster.loops.push_back({std::string(loop.name()), loop.extent(), loop.tile()});
  for (const wire::Cluster::Buffer& buffer : message.buffers()) {
    cluster.buffers.push_back(
        {std::string(buffer.name()), static_cast<ElementType>(buffer.type().element()),
         std::vector(std::from_range, buffer.type().extents()), std::vector(std::from_range, buffer.tile()),
         std::vector(std::from_range, buffer.halo()), buffer.bytes(), buffer.slides(), pathsOf(buffer.origins()),
         std::vector(std::from_range, buffer.region_start()), std::vector(std::from_range, buffer.region())});
  }
  return cluster;
}

PlanPtr decodeSettlement(const wire::Settlement& message) {
  Plan plan{.activationBytes = message.activation_bytes(), .weightBytes = message.weight_bytes()};
  for (const wire::Cluster& cluster : message.clusters()) plan.clusters.push_back(decodeCluster(cluster));
  return std::make_shared<const Plan>(std::move(plan));
}

}  // namespace

void encodeType(ElementType type, const Extents& extents, wire::TensorType& message) {
  message.set_element(std::to_underlying(type));
  message.mutable_extents()->Assign(extents.begin(), extents.end());
}

void encodeProfile(const Profile& profile, wire::Profile& message) {
  wire::Timing& latency = *message.mutable_latency();
  latency.set_median(profile.latency.median);
  latency.set_lower_quartile(profile.latency.lowerQuartile);
  latency.set_upper_quartile(profile.latency.upperQuartile);
  latency.set_minimum(profile.latency.minimum);
  latency.set_maximum(profile.latency.maximum);
  latency.set_runs(profile.latency.runs);
  message.set_compile_milliseconds(profile.compileMilliseconds);
  for (const ClusterProfile& cluster : profile.clusters) {
    message.add_cluster_milliseconds(cluster.milliseconds);
    message.add_cluster_backends(cluster.backend);
    message.add_cluster_fallbacks(cluster.fallback);
  }
  encode(profile.trace, *message.mutable_trace());
  encode(profile.deviceUse, *message.mutable_device_use());
  message.set_resident_bytes(profile.residentBytes);
  if (!profile.plan) return;
  wire::Settlement& settlement = *message.mutable_settlement();
  for (const Cluster& cluster : profile.plan->clusters) encodeCluster(cluster, *settlement.add_clusters());
  settlement.set_activation_bytes(profile.plan->activationBytes);
  settlement.set_weight_bytes(profile.plan->weightBytes);
}

Profile decodeProfile(const wire::Profile& message) {
  const wire::Timing& latency = message.latency();
  Profile profile{.latency = {latency.median(), latency.lower_quartile(), latency.upper_quartile(), latency.minimum(),
                              latency.maximum(), latency.runs()},
                  .compileMilliseconds = message.compile_milliseconds(),
                  .plan = message.has_settlement() ? decodeSettlement(message.settlement()) : nullptr,
                  .trace = decode(message.trace()),
                  .deviceUse = decode(message.device_use()),
                  .residentBytes = message.resident_bytes()};
  for (const auto& [milliseconds, backend, fallback] :
       std::views::zip(message.cluster_milliseconds(), message.cluster_backends(), message.cluster_fallbacks()))
    profile.clusters.push_back({milliseconds, std::string(backend), std::string(fallback)});
  return profile;
}

}  // namespace fusescope::protocol
