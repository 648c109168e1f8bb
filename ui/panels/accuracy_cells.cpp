#include "ui/panels/accuracy_cells.h"

#include <cmath>

#include "model/units.h"
#include "renderers/accuracy_overlay.h"
#include "renderers/printable.h"
#include "ui/inspector/wording.h"
#include "ui/style/icons.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

enum class Likeness : std::uint8_t { Relative, Absolute, Sqnr, Cosine, Top1, Top5 };
enum class TensorField : std::uint8_t { Order, Name, Added, Relative, Absolute, Sqnr, Cosine, Top1, Top5, Headroom };
enum class OutputField : std::uint8_t { Name, Budget, Used, FirstLikeness };

/// In the order of Likeness.
std::vector<Column> likenessColumns() {
  return {{"Relative", 74, true, wording::relativeError},
          {"Absolute", 76, true, "The largest difference from the reference", true},
          {"SQNR", 70, true, "The ratio of signal to noise", true},
          {"Cosine", 74, true, "Of the angle to the reference", true},
          {"Top-1", 60, true, "The share of rows whose largest value is at the same place", true},
          {"Top-5", 60, true, "The share of each row's five largest values that are still among them", true}};
}

Cell errorCell(double error) {
  return {.text = formatError(error), .tone = std::isfinite(error) ? Tone::Normal : Tone::Danger, .number = error};
}

Cell likenessCell(const Difference& difference, Likeness field) {
  if (field == Likeness::Relative) return errorCell(difference.relative);
  if (field == Likeness::Absolute) return errorCell(difference.absolute);
  if (!std::isfinite(difference.relative)) return Cell::absent(-HUGE_VAL);
  if (field == Likeness::Cosine)
    return {.text = QString::number(difference.cosine, 'f', 5), .number = difference.cosine};
  if (field == Likeness::Sqnr) {
    const double sqnr = difference.sqnr();
    return {.text = sqnr == HUGE_VAL ? "exact" : QString::number(sqnr, 'f', 1) + " dB", .number = sqnr};
  }
  const double share = field == Likeness::Top1 ? difference.top1 : difference.top5;
  // Rounded down, so that 100% means all.
  return {.text = QString::number(std::floor(share * 1000) / 10) + '%', .number = share};
}

Cell tensorCell(const AccuracyReport& report, int record, int column) {
  const TensorAccuracy& tensor = report.tensors[record];
  switch (static_cast<TensorField>(column)) {
    case TensorField::Order: return {.text = QString::number(record + 1), .tone = Tone::Muted, .number = record};
    case TensorField::Name: {
      Cell cell{.text = shown(tensor.producer).section(' ', 0, 0),
                .detail = shortened(shown(tensor.name).remove("_output_0"), 30),
                .toolTip = shown(tensor.name + "\nfrom " + tensor.producer)};
      if (report.firstOverflow && report.firstOverflow->tensor == tensor.name)
        cell.icon = iconOf("error", Tone::Danger);
      return cell;
    }
    case TensorField::Added: return tensor.added ? errorCell(tensor.added->relative) : Cell::absent(-1);
    case TensorField::Headroom: {
      const double fill = fillOf(tensor);
      return {.text = formatHeadroom(fill), .tone = fill > 1 ? Tone::Warning : Tone::Normal, .number = 1 / fill};
    }
    default:
      return likenessCell(tensor.accumulated,
                          static_cast<Likeness>(column - std::to_underlying(TensorField::Relative)));
  }
}

Cell channelsCell(const OutputRow& row, int column) {
  const ChannelGroup& group = *row.channels;
  const int likeness = column - std::to_underlying(OutputField::FirstLikeness);
  if (likeness == std::to_underlying(Likeness::Absolute)) return errorCell(group.absolute);
  if (likeness == std::to_underlying(Likeness::Relative)) {
    Cell cell = errorCell(group.relative);
    if (group.relative > 10 * row.output->difference.relative) cell.tone = Tone::Warning;  // which hides it
    return cell;
  }
  if (column == std::to_underlying(OutputField::Budget))
    return {.text = "values up to " + shown(formatNumber(group.largest)), .tone = Tone::Muted};
  if (column != std::to_underlying(OutputField::Name)) return {};
  const std::string channels = group.count == 1
                                   ? formatted("channel {}", group.first)
                                   : formatted("channels {}–{}", group.first, group.first + group.count - 1);
  return {.text = shown(row.output->name),
          .detail = shown(formatted("{} of axis {}", channels, row.output->channelAxis)),
          .tone = Tone::Muted,
          .icon = iconOf("dot", Tone::Faint)};
}

Cell outputCell(const OutputVerdict& output, int column) {
  const bool passes = output.share <= 1;
  switch (static_cast<OutputField>(column)) {
    case OutputField::Name:
      return {.text = shown(output.name),
              .icon = passes ? iconOf("success", Tone::Good) : iconOf("error", Tone::Danger)};
    case OutputField::Budget: {
      if (output.checks.empty()) return {};
      const std::string all = joined(output.checks, "\n", std::mem_fn(&BoundCheck::describe));
      return {.text = shown(std::ranges::max(output.checks, {}, &BoundCheck::share).describe()),
              .toolTip = shown(formatted("{}\nIt would pass with atol {} or rtol {}", all,
                                         formatNumber(output.atolNeeded), formatNumber(output.rtolNeeded)))};
    }
    case OutputField::Used: {
      const QString over = std::isfinite(output.share) ? shown(formatNumber(output.share)) + "×" : "–";
      return {.text = passes ? shown(formatPercent(output.share)) : over,
              .tone = passes ? Tone::Normal : Tone::Danger,
              .number = output.share};
    }
    default:
      return likenessCell(output.difference,
                          static_cast<Likeness>(column - std::to_underlying(OutputField::FirstLikeness)));
  }
}

Cell greyedIf(bool isStale, Cell cell) {
  if (isStale) cell.tone = Tone::Faint;
  return cell;
}

}  // namespace

std::vector<Column> tensorColumns() {
  std::vector<Column> columns{
      {"#", 46, true, "The order along the graph"}, {"Tensor"}, {"Added", 70, true, wording::addedError}};
  columns.append_range(likenessColumns());
  columns.push_back({"Headroom", 84, true, wording::headroom, true});
  return columns;
}

TableModel::CellSource tensorCells(const AccuracyReportPtr& report, bool isStale) {
  return [report, isStale](int record, int column) { return greyedIf(isStale, tensorCell(*report, record, column)); };
}

std::vector<OutputRow> outputRowsOf(const AccuracyReport& report) {
  std::vector<OutputRow> rows;
  for (const OutputVerdict& output : report.verdict.outputs) {
    rows.push_back({&output});
    for (const ChannelGroup& group : output.channels) rows.push_back({&output, &group});
  }
  return rows;
}

std::vector<Column> outputColumns() {
  std::vector<Column> columns{{"Output"},
                              {"Budget", 208, false, "The bound that is nearest to being missed"},
                              {"Used", 64, true, "How much of that bound is used"}};
  columns.append_range(likenessColumns());
  return columns;
}

TableModel::CellSource outputCells(const AccuracyReportPtr& report, bool isStale) {
  return [report, rows = outputRowsOf(*report), isStale](int record, int column) {
    const OutputRow& row = rows[record];
    return greyedIf(isStale, row.channels ? channelsCell(row, column) : outputCell(*row.output, column));
  };
}

QString describeLikeness(const Difference& difference) {
  if (difference.shapesDiffer) return "Its shape is not the reference's";
  if (difference.notFinite > 0) return "NaN or infinite: " + shown(counted(difference.notFinite, "value"));
  const auto textOf = [&](Likeness field) { return likenessCell(difference, field).text; };
  return QString("SQNR %1 · cosine %2%3Top-1 %4 · top-5 %5")
      .arg(textOf(Likeness::Sqnr), textOf(Likeness::Cosine), QChar(QChar::LineSeparator), textOf(Likeness::Top1),
           textOf(Likeness::Top5));
}

}  // namespace fusescope::ui
