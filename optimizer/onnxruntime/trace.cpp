// ONNX Runtime writes Chrome's trace format: a list of events, each with its start and its length in microseconds.

#include "optimizer/onnxruntime/trace.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "model/system/files.h"
#include "model/text_file.h"

namespace fusescope::ort {
namespace {

using TraceJson = nlohmann::json;

constexpr std::size_t largestTrace = std::size_t{1} << 30U;
constexpr int deepestTrace = 16;
constexpr std::string_view kernelSuffix = "_kernel_time";
constexpr auto withBodies = std::to_array<std::string_view>(
    {"If", "Loop", "Scan", "BeamSearch", "GreedySearch", "Sampling", "WhisperBeamSearch"});
constexpr auto asynchronous = std::to_array<std::string_view>({"CUDA", "ROCM", "Dml", "WebGpu", "Js", "CANN"});

/// One execution of a node.
struct Event {
  Trace::Step step;
  std::string index;  ///< of the node in its graph
  std::string thread;
  double start = 0;
  double length = 0;
  std::optional<double> onDevice;
};

const TraceJson& memberOf(const TraceJson& object, const char* key) {
  static const TraceJson absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

std::string textOf(const TraceJson& object, const char* key) {
  const TraceJson& value = memberOf(object, key);
  return value.is_string() ? value.get<std::string>() : value.is_number() ? formatted("{}", value.get<double>()) : "";
}

/// Some numbers are written as text.
std::optional<double> numberOf(const TraceJson& object, const char* key) {
  const TraceJson& value = memberOf(object, key);
  double number = value.is_number() ? value.get<double>() : -1;
  if (const auto* text = value.get_ptr<const std::string*>()) number = wholeTextAs<double>(*text).value_or(-1);
  return number >= 0 && number < 1e18 ? std::optional(number) : std::nullopt;
}

double timeOf(const TraceJson& event, const char* key) {
  if (const std::optional<double> number = numberOf(event, key)) return *number / 1000;
  throw badInput("the event '{}' has no number of microseconds as '{}'", textOf(event, "name"), key);
}

/// From [{"float": [1, 64, 56, 56]}, ...]
std::optional<Extents> firstExtents(const TraceJson& shapes) {
  if (!shapes.is_array() || shapes.empty() || !shapes[0].is_object() || shapes[0].size() != 1) return std::nullopt;
  const TraceJson& sizes = shapes[0].front();
  if (!sizes.is_array() || !std::ranges::all_of(sizes, &TraceJson::is_number_unsigned)) return std::nullopt;
  return sizes.get<Extents>();
}

/// ONNX Runtime copies names into its lines as they are, be there quotes, backslashes or bad UTF-8 in them.
std::string withNamesEscaped(std::string_view text) {
  constexpr std::string_view before = R"("name" :")";
  constexpr std::string_view after = R"(","args" : {)";
  std::string result;
  while (true) {
    const std::size_t start = text.find(before);
    const std::size_t end = start == std::string_view::npos ? start : text.find(after, start + before.size());
    if (end == std::string_view::npos) return result.append(text);
    const TraceJson name = text.substr(start + before.size(), end - start - before.size());
    result.append(text.substr(0, start + before.size() - 1));
    result.append(name.dump(-1, ' ', false, TraceJson::error_handler_t::replace));
    text.remove_prefix(end + 1);
  }
}

/// Keeps what it needs of each event as that is parsed, and no document.
struct Events {
  std::vector<Event> nodes;
  std::vector<double> latencies;

  void add(const TraceJson& event) {
    const std::string category = textOf(event, "cat");
    std::string name = textOf(event, "name");
    if (category == "Session" && name == "model_run") {
      latencies.push_back(timeOf(event, "dur"));
    } else if (category == "Kernel" && !nodes.empty()) {  // a GPU's kernels follow the node that launched them
      nodes.back().onDevice = nodes.back().onDevice.value_or(0) + timeOf(event, "dur");
    } else if (name.ends_with(kernelSuffix)) {
      const TraceJson& details = memberOf(event, "args");
      const std::string provider = textOf(details, "provider");
      // These may throw. Inside the nested braces below, GCC would then destroy the step's strings twice.
      const double start = timeOf(event, "ts");
      const double length = timeOf(event, "dur");
      name.resize(name.size() - kernelSuffix.size());
      nodes.push_back(
          {.step = {.name = std::move(name),
                    .op = textOf(details, "op_name"),
                    .provider = provider.substr(0, provider.find("ExecutionProvider")),
                    .extents = firstExtents(memberOf(details, "output_type_shape")),
                    .outputBytes = static_cast<std::int64_t>(numberOf(details, "output_size").value_or(0)),
                    .weightBytes = static_cast<std::int64_t>(numberOf(details, "parameter_size").value_or(0))},
           .index = textOf(details, "node_index") + textOf(details, "graph_index"),
           .thread = textOf(event, "tid"),
           .start = start,
           .length = length});
    }
  }

  static Events parse(std::string_view text) {
    Events events;
    const auto visit = [&](int depth, TraceJson::parse_event_t kind, TraceJson& value) {
      if (depth > deepestTrace) throw badInput("it nests more than {} deep", deepestTrace);
      // The list may be the document, or a member of it.
      if (kind != TraceJson::parse_event_t::object_end || depth > 2 || !value.contains("cat")) return true;
      events.add(value);
      return false;
    };
    std::ignore = TraceJson::parse(text, visit, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    return events;
  }
};

Events eventsIn(std::string_view bytes) {
  if (bytes.size() > largestTrace) throw badInput("a profile is at most 1 GiB; record fewer runs");
  const std::string text = decodedText(bytes);
  if (text.empty()) throw badInput("it is empty; ONNX Runtime fills it when profiling ends");
  try {
    return Events::parse(text);
  } catch (const TraceJson::exception& error) {
    try {
      return Events::parse(withNamesEscaped(text));
    } catch (const TraceJson::exception&) {
      const std::string_view what = error.what();
      throw badInput("it is not JSON: {}", what.substr(what.find(']') + 2, 200));  // without the library's error code
    }
  }
}

/// Sorts events into steps and runs. A step of the main graph runs once in each run, which numbers the runs.
class Tally {
 public:
  Trace of(Events events) && {
    // An event is written when it ends. This puts a step before those in its bodies.
    std::ranges::stable_sort(events.nodes, {}, [](const Event& e) { return std::pair(e.start, -holdingLength(e)); });
    m_hasDeviceTimes = std::ranges::any_of(events.nodes, [](const Event& e) { return e.onDevice.has_value(); });
    for (const Event& event : events.nodes) add(event);

    const std::size_t warmUps = m_runs > 1 ? 1 : 0;
    for (auto&& [step, count] : std::views::zip(m_trace.steps, m_counts)) {
      step.repeats = std::max<std::int64_t>(count / static_cast<std::int64_t>(m_runs), 1);
      step.milliseconds.resize(m_runs);
      step.milliseconds.erase(step.milliseconds.begin(), step.milliseconds.begin() + warmUps);
      for (double& time : step.milliseconds) time = std::max(time, 0.0);
      m_trace.onlyLaunches |= !m_hasDeviceTimes && std::ranges::contains(asynchronous, step.provider);
    }
    m_trace.isCold = warmUps == 0;
    m_trace.latencies.assign(events.latencies.begin() + (events.latencies.size() > 1 ? 1 : 0), events.latencies.end());
    return std::move(m_trace);
  }

 private:
  /// A step with bodies that has started and not ended.
  struct Open {
    int step;
    std::size_t run;
    double end;
  };

  static double holdingLength(const Event& event) {
    return std::ranges::contains(withBodies, event.step.op) ? event.length : -1;
  }

  void add(const Event& event) {
    std::vector<Open>& open = m_open[event.thread];
    while (!open.empty() && event.start >= open.back().end) open.pop_back();
    const int parent = open.empty() ? none : open.back().step;
    const auto [known, isNew] =
        m_steps.try_emplace({parent, event.step.name, event.index}, static_cast<int>(m_trace.steps.size()));
    const int id = known->second;
    if (isNew) {
      m_trace.steps.emplace_back(event.step).parent = parent;
      m_counts.push_back(0);
    }
    const std::size_t run = open.empty() ? m_counts[id] : open.back().run;
    ++m_counts[id];
    if (run >= m_runs) {
      m_runs = run + 1;
      m_runStart = event.start;
      m_trace.lastRun.clear();
    }
    const int thread = m_threads.try_emplace(event.thread, static_cast<int>(m_threads.size())).first->second;
    if (run + 1 == m_runs)
      m_trace.lastRun.push_back({id, thread, static_cast<int>(open.size()), event.start - m_runStart, event.length});
    charge(id, run, event.onDevice.value_or(event.length));
    if (parent != none) charge(parent, run, -event.length);
    if (holdingLength(event) >= 0) open.push_back({id, run, event.start + event.length});
  }

  void charge(int step, std::size_t run, double milliseconds) {
    constexpr std::size_t mostTimes = 50'000'000;
    if (m_trace.steps.size() * m_runs > mostTimes) throw badInput("its runs are not all of one model");
    std::vector<double>& runs = m_trace.steps[step].milliseconds;
    if (runs.size() <= run) runs.resize(run + 1);
    runs[run] += milliseconds;
  }

  Trace m_trace;
  std::size_t m_runs = 0;
  double m_runStart = 0;
  bool m_hasDeviceTimes = false;
  std::map<std::string, int> m_threads;
  std::map<std::tuple<int, std::string, std::string>, int> m_steps;
  std::vector<std::int64_t> m_counts;               ///< of each step's events
  std::map<std::string, std::vector<Open>> m_open;  ///< by thread
};

}  // namespace

Trace readTrace(const std::filesystem::path& file) {
  const MappedFile mapped(file);
  try {
    Events events = eventsIn(mapped.text());
    if (events.nodes.empty() && events.latencies.empty()) throw badInput("it records no run of a model");
    return Tally().of(std::move(events));
  } catch (const Error& error) {
    throw badInput("'{}' is not a profile from ONNX Runtime: {}", file.string(), error.what());
  }
}

}  // namespace fusescope::ort
