#include "profiler/timeline.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/text.h"
#include "model/units.h"
#include "profiler/runs/json_field.h"

namespace fusescope {
namespace {

using Kind = TimeSpan::Kind;

/// Shorter names first, so that "Thread 2" comes before "Thread 10".
auto orderOf(const Timeline::Lane& lane) {
  constexpr auto first = std::to_array<std::string_view>({"Host", "Transfers", "Vulkan queue", "oneDNN"});
  return std::tuple(std::ranges::find(first, lane.name) - first.begin(), lane.name.size(), std::string_view(lane.name));
}

/// Spans that were timed by different clocks, or by a coarse one, can overlap by a little.
void separate(std::vector<Timeline::Span>& spans) {
  std::ranges::stable_sort(spans, {}, &Timeline::Span::start);
  for (auto&& [span, next] : spans | std::views::pairwise) span.end = std::min(span.end, next.start);
}

/// Whole nanoseconds, so that rounding never makes neighbours overlap, which Perfetto would take for nesting.
Json eventOf(const Timeline& timeline, const Timeline::Span& span, std::ptrdiff_t thread) {
  const double start = std::round(span.start * 1e6);
  const double end = std::round(span.end * 1e6);
  const char* category = span.kind == Kind::Cluster ? "cluster" : span.kind == Kind::Host ? "host" : "transfer";
  Json details = Json::object();
  if (span.cluster != none) details = {{"cluster", span.cluster}, {"detail", timeline.detailOf(span)}};
  if (span.kind == Kind::Cluster) details["implementation"] = timeline.plan()->clusters[span.cluster].implementation;
  return {{"name", timeline.titleOf(span)}, {"cat", category}, {"ph", "X"},     {"ts", start / 1000},
          {"dur", (end - start) / 1000},    {"pid", 1},        {"tid", thread}, {"args", details}};
}

}  // namespace

Timeline::Timeline(const Profile& profile)
    : m_plan(profile.plan), m_device(profile.device()), m_transfers(profile.trace.transfers) {
  std::map<std::string_view, std::vector<Span>> byLane;
  for (const TimeSpan& span : profile.trace.spans) {
    const double start = std::max(span.start, 0.0);
    byLane[span.lane].push_back({span.kind, span.cluster, start, start + span.duration});
  }
  for (auto& [name, spans] : byLane) {
    separate(spans);
    m_milliseconds = std::max(m_milliseconds, spans.back().end);
    m_lanes.push_back({std::string(name), std::move(spans)});
  }
  std::ranges::sort(m_lanes, {}, orderOf);
}

std::string Timeline::titleOf(const Span& span) const {
  if (span.kind == Kind::Cluster) return m_plan->clusters.at(span.cluster).summary;
  if (span.kind == Kind::Host) return "Waiting for the device";
  return span.kind == Kind::Upload ? "Upload" : "Download";
}

std::string Timeline::detailOf(const Span& span) const {
  if (span.kind == Kind::Cluster) return m_plan->clusters.at(span.cluster).name;
  const auto transfer = std::ranges::find_if(m_transfers, [&](const Transfer& each) {
    return each.cluster == span.cluster && each.isUpload == (span.kind == Kind::Upload);
  });
  if (span.kind == Kind::Host || transfer == m_transfers.end()) return {};
  const bool recurs = m_plan->clusters.at(span.cluster).repeats > 1;
  return formatted("{}, {}{}", transfer->tensors, formatBytes(static_cast<double>(transfer->bytes)),
                   recurs ? " in all" : "");
}

std::string toChromeTrace(const Timeline& timeline) {
  std::string events;
  const auto add = [&](const Json& event) { events += (events.empty() ? "" : ",\n") + textOf(event, -1); };
  const auto describe = [&](const char* what, std::ptrdiff_t thread, const Json& details) {
    add({{"name", what}, {"ph", "M"}, {"pid", 1}, {"tid", thread}, {"args", details}});
  };
  describe("process_name", 0,
           {{"name", "Fusescope on " + (timeline.device().empty() ? "the CPU" : timeline.device())}});
  for (const auto& [place, lane] : std::views::enumerate(timeline.lanes())) {
    const std::ptrdiff_t thread = place + 2;  // viewers take the thread with the process's number for its main one
    describe("thread_name", thread, {{"name", lane.name}});
    describe("thread_sort_index", thread, {{"sort_index", place}});
    for (const Timeline::Span& span : lane.spans) add(eventOf(timeline, span, thread));
  }
  return formatted("{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{}\n]}}\n", events);
}

}  // namespace fusescope
