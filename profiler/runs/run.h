#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "optimizer/recipe.h"
#include "profiler/profile.h"
#include "profiler/runs/machine.h"

namespace fusescope {

/// The samples that runs take. With no sources, inputs are generated.
struct SampleChoice {
  std::vector<std::string> sources;  ///< as readSamples() takes them
  std::size_t current = 0;

  bool operator==(const SampleChoice&) const = default;
};

struct MeasuredCluster {
  std::string name;
  std::string summary;
  std::vector<NodePath> nodes;  ///< original ones, sorted
  std::string backend;
  std::string implementation;
  std::string boundary;
  double milliseconds = 0;
  std::int64_t repeats = 1;
  std::int64_t macs = 0;
  std::int64_t weightBytes = 0;
  std::int64_t ownBytes = 0;
  std::optional<std::int64_t> liveBytes;  ///< not known on ONNX Runtime
  std::string fallback;                   ///< why it ran on the CPU, if it was planned for a device
  std::string precision;
  std::string emulation;
};

/// A measurement with all that it takes to judge it and to repeat it. It needs neither its model nor its Plan.
struct Run {
  int number = 0;    ///< in its RunLog, from 1
  std::string time;  ///< "2025-03-01T14:02:11Z"
  std::string note;
  Machine machine;
  std::string modelHash;
  Recipe recipe;  ///< with the shapes that it ran at
  SampleChoice samples;
  int threads = 0;

  Timing latency;
  double compileMilliseconds = 0;
  std::optional<std::int64_t> activationBytes;  ///< not known on ONNX Runtime
  std::int64_t weightBytes = 0;
  std::optional<double> error;  ///< of the worst output against the original model's, if that was checked
  std::vector<MeasuredCluster> clusters;
  DeviceUse deviceUse;             ///< without the device's properties
  RunTrace trace;                  ///< without its spans
  std::int64_t residentBytes = 0;  ///< as in the Profile

  [[nodiscard]] double clusterMilliseconds() const;
  /// "cpu", "cpu at board", "vulkan: NVIDIA H100", or "cpu and vulkan: llvmpipe (software device)"
  [[nodiscard]] std::string device() const;
  /// "ids [1, 128], mask [1, 128]"
  [[nodiscard]] std::string shapes() const;
  /// The inputs' names do not count, as another export may change them.
  [[nodiscard]] bool hasShapesOf(const Run& other) const;
};
using RunPtr = std::shared_ptr<const Run>;

std::vector<MeasuredCluster> measuredClustersOf(const Profile& profile);

/// What has just been measured.
Run runOf(const Profile& profile, Recipe recipe, SampleChoice samples, std::string modelHash);

/// An option that two Recipes set differently, with its values as they are typed.
struct OptionChange {
  std::string name;
  std::string before;
  std::string after;
};
std::vector<OptionChange> changesBetween(const Recipe& before, const Recipe& after);
/// For people to read: a long list is cut to its first item and a count.
std::vector<OptionChange> briefChangesBetween(const Recipe& before, const Recipe& after);

/// What the run's Recipe changes but for shapes and device: "gelu off, threads=2", or "defaults".
std::string describeChoices(const Run& run);

}  // namespace fusescope
