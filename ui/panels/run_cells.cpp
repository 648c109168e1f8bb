#include "ui/panels/run_cells.h"

#include <QDateTime>

#include "model/units.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

enum class RunField : std::uint8_t { Number, Choices, Latency, Change, Memory, Error, Time };

/// Short, as it must never be cut off.
std::string deviceOf(const Run& run) {
  const std::string place =
      run.machine.isRemote() ? " at " + run.machine.name.substr(0, run.machine.name.find('.')) : "";
  if (run.recipe.running.backend == "onnxruntime") return "ONNX Runtime" + place;
  const DeviceInfo& device = run.deviceUse.device;
  if (device.name.empty()) return "CPU" + place;
  const bool isSplit = std::ranges::contains(run.clusters, "cpu", &MeasuredCluster::backend);
  return formatted("{}Vulkan{}{}", isSplit ? "CPU + " : "", device.isSoftware ? " (software)" : "", place);
}

/// A run that is its own baseline, with what sets it apart from the run before.
Cell baselineCell(const RunPtr& run, const RunLog& log) {
  if (log.pinned()) return {.text = "pinned", .number = 0};
  const auto isEarlier = [&](const RunPtr& other) {
    return other->number < run->number && !other->machine.isForeign();
  };
  const auto earlier = std::ranges::find_last_if(log.runs, isEarlier);
  if (earlier.empty()) return {.text = "baseline", .number = 0};
  const Run& before = *earlier.front();
  QString change = "device";
  if (before.recipe.inputShapes != run->recipe.inputShapes) change = "shapes";
  if (before.recipe.edits != run->recipe.edits) change = "edits";
  if (before.modelHash != run->modelHash) change = "export";
  return {.text = "new " + change,
          .tone = Tone::Muted,
          .toolTip = "The baseline of the runs like it. Select two runs to compare them all the same.",
          .number = 0};
}

Cell choicesCell(const Run& run, const std::string& modelHash) {
  const std::vector<std::string> labels = labelsOf(run, modelHash.empty() ? run.modelHash : modelHash);
  const std::string marks =
      joined(labels, "", [](const std::string& label) { return "[" + label.substr(0, label.find(':')) + "] "; });
  const std::string choices = describeChoices(run);
  return {.text = shown(marks + deviceOf(run) + ": " + (run.note.empty() ? choices : run.note)),
          .detail = shown(run.note.empty() ? run.shapes() : choices),
          .tone = run.machine.isForeign() ? Tone::Warning : Tone::Normal,
          .toolTip = shown(formatted("{}\n{}\n{}\n{}, {}, on {}\n{}", run.note, choices, run.shapes(), run.device(),
                                     counted(run.threads, "thread"), run.machine.label(), run.time))
                         .trimmed()};
}

Cell againstBaseline(const RunPtr& run, const RunLog& log) {
  const RunPtr baseline = log.baselineFor(*run);
  if (baseline == run) return baselineCell(run, log);
  if (!baseline || (run->machine.isForeign() && !log.pinned())) return Cell::absent(0);
  Cell cell = changeCell(TimeChange::between(baseline->latency, run->latency));
  cell.toolTip = QString("Against run %1").arg(baseline->number);
  return cell;
}

Cell timeOfDayCell(const Run& run) {
  const QDateTime time = QDateTime::fromString(shown(run.time), Qt::ISODate).toLocalTime();
  return {.text = time.toString(time.date() == QDate::currentDate() ? "HH:mm:ss" : "d MMM"),
          .tone = Tone::Muted,
          .number = time.toSecsSinceEpoch()};
}

}  // namespace

Cell changeCell(const TimeChange& change) {
  if (change.isNoise) return {.text = "within noise", .tone = Tone::Muted, .number = 0};
  const bool isGain = change.difference() < 0;
  return {.text = (isGain ? "▼ " : "▲ ") + shown(change.verdict()).section(' ', 0, 0),
          .tone = isGain ? Tone::Accent : Tone::Warning,
          .number = change.share()};
}

std::vector<Column> runColumns() {
  return {{"#", 42, true},
          {"Run", 0, false, "Where it ran, and its note or what its Recipe changes"},
          {"Latency", 76, true},
          {"Change", 96, true, "Of the latency, against the pinned run or else the first with the same shapes"},
          {"Memory", 78, true, "The peak of activations, as planned", true},
          {"Error", 70, true, "Of the worst output, against the original model's", true},

          {"When", 70, true, {}, true}};
}

TableModel::CellSource runCells(const Journal& journal) {
  return [log = journal.log(), hash = journal.modelHash()](int record, int column) -> Cell {
    const RunPtr& run = log.runs[record];
    switch (static_cast<RunField>(column)) {
      case RunField::Number: return {.text = QString::number(run->number), .tone = Tone::Muted, .number = run->number};
      case RunField::Choices: return choicesCell(*run, hash);
      case RunField::Latency:
        return {.text = shown(formatMilliseconds(run->latency.median)),
                .tone = run->deviceUse.device.isSoftware ? Tone::Warning : Tone::Normal,
                .toolTip = shown(formatted("± {} over {}", formatMilliseconds(run->latency.spread()),
                                           counted(run->latency.runs, "run"))),
                .number = run->latency.median};
      case RunField::Change: return againstBaseline(run, log);
      case RunField::Memory:
        if (!run->activationBytes) return Cell::absent(0);
        return {.text = shownBytes(*run->activationBytes), .number = run->activationBytes};
      case RunField::Error:
        return run->error ? Cell{.text = shown(formatNumber(*run->error)), .number = run->error} : Cell::absent(0);

      case RunField::Time: return timeOfDayCell(*run);
    }
    return {};
  };
}

std::vector<Column> groupColumns() {
  return {{"Clusters", 0, false, "Those of both runs that share original nodes"},
          {"Difference", 84, true},
          {"Change", 96, true},
          {"Before", 72, true, {}, true},
          {"After", 72, true, {}, true}};
}

TableModel::CellSource groupCells(const std::shared_ptr<const RunComparison>& comparison) {
  return [comparison](int record, int column) -> Cell {
    const RunComparison::Group& group = comparison->groups[record];
    const TimeChange& time = group.time;
    const auto timeCell = [](double value) {
      return value > 0 ? Cell{.text = shown(formatMilliseconds(value)), .number = value} : Cell::absent(0);
    };
    switch (column) {
      case 0: return {.text = shown(group.work), .detail = shown(group.name)};
      case 1:
        return {.text = shown(formatDifference(time.difference())),
                .tone = time.isNoise ? Tone::Muted : Tone::Normal,
                .number = time.difference()};
      case 2: return changeCell(time);
      default: return timeCell(column == 3 ? time.before : time.after);
    }
  };
}

}  // namespace fusescope::ui
