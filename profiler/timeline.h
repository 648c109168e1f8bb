#pragma once

#include <string>
#include <vector>

#include "optimizer/plan.h"
#include "profiler/profile.h"

namespace fusescope {

/// One instrumented run of a Profile, sorted into lanes.
class Timeline {
 public:
  struct Span {
    TimeSpan::Kind kind = TimeSpan::Kind::Cluster;
    int cluster = none;
    double start = 0;  ///< in milliseconds
    double end = 0;
  };

  struct Lane {
    std::string name;
    std::vector<Span> spans;  ///< in order, and none overlaps the next
  };

  Timeline() = default;
  explicit Timeline(const Profile& profile);

  /// The host's, a device's, and then the threads'.
  [[nodiscard]] const std::vector<Lane>& lanes() const { return m_lanes; }
  /// When the last span ends.
  [[nodiscard]] double milliseconds() const { return m_milliseconds; }
  [[nodiscard]] const PlanPtr& plan() const { return m_plan; }
  /// As Profile::device().
  [[nodiscard]] const std::string& device() const { return m_device; }

  /// "Conv + Relu", "Upload"
  [[nodiscard]] std::string titleOf(const Span& span) const;
  /// A cluster's name, or a transfer's tensors and their size.
  [[nodiscard]] std::string detailOf(const Span& span) const;

 private:
  std::vector<Lane> m_lanes;
  double m_milliseconds = 0;
  PlanPtr m_plan;
  std::string m_device;
  std::vector<Transfer> m_transfers;
};

/// Chrome's Trace Event Format, which Perfetto opens. Each lane is a thread.
std::string toChromeTrace(const Timeline& timeline);

}  // namespace fusescope
