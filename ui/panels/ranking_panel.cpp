#include "ui/panels/ranking_panel.h"

#include "model/units.h"
#include "optimizer/ships_on.h"
#include "ui/document/workbench.h"
#include "ui/inspector/wording.h"
#include "ui/panels/run_cells.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"
#include "ui/widgets/table.h"

namespace fusescope::ui {
namespace {

enum class RankingField : std::uint8_t { Pattern, Saving, Noise, Bar, Change, Without, With, Applied };

std::vector<Column> rankingColumns() {
  return {{"Pattern"},
          {"Saves", 88, true, "The latency without this pattern, less that with it"},
          {"Noise", 88, true, "Half the distance between the quartiles of the saving, over the rounds"},
          {"", 110},
          {"Change", 100, true, "Of the latency, when the pattern is switched on"},
          {"Without", 80, true, {}, true},
          {"With", 80, true, {}, true},
          {"Applied", 70, true, {}, true}};
}

Cell rankingCell(const PatternGain& each, RankingField field, double largest) {
  if (field == RankingField::Pattern) return {.text = shown(each.pattern), .detail = shown(each.failure)};
  if (!each.failure.empty()) return {.text = field == RankingField::Bar ? "" : "–", .tone = Tone::Faint, .number = 0};

  const bool isNoise = each.change().isNoise;
  const auto time = [](double value) { return Cell{.text = shown(formatMilliseconds(value)), .number = value}; };
  switch (field) {
    case RankingField::Saving:
      return {.text = shown(formatDifference(each.gain())),
              .tone = isNoise ? Tone::Muted : Tone::Normal,
              .number = each.gain()};
    case RankingField::Noise:
      return {.text = "± " + time(each.noise()).text, .tone = Tone::Muted, .number = each.noise()};
    case RankingField::Bar:
      return {.number = each.gain(),
              .bar = largest > 0 ? std::max(0.0, each.gain()) / largest : 0,
              .barScale = isNoise ? HeatScale::Grey : HeatScale::Warm};
    case RankingField::Change: return changeCell(each.change());
    case RankingField::Without: return time(each.without.median);
    case RankingField::With: return time(each.with.median);
    default: return {.text = shown(formatInteger(each.occurrences)), .number = each.occurrences};
  }
}

}  // namespace

RankingPanel::RankingPanel(Workbench& workbench)
    : m_workbench(&workbench), m_table(new Table("Ranking", rankingColumns())), m_method(new Label({}, Tone::Muted)) {
  setWindowTitle("Ranking");
  m_table->setPlaceholder("No pattern applies to this model, so there is none to rank.");
  m_method->setObjectName("Ranking method");

  QHBoxLayout* row = stackOnFooter(this, m_table, {14, 4, 8, 4});
  row->addWidget(m_method, 1);
  row->addWidget(makeButton("Measure again", "small", [&workbench] { workbench.ranker.measure(); }));

  connect(&workbench.ranker, &Ranker::changed, this, &RankingPanel::refresh);
  connect(m_table, &Table::picked, this, [this, &workbench](const std::vector<int>& records) {
    if (!records.empty())
      workbench.document.select({.pattern = workbench.ranker.ranking()->at(records[0]).pattern}, this);
  });
}

void RankingPanel::refresh() {
  const Ranker& ranker = m_workbench->ranker;
  const std::vector<PatternGain> ranking = ranker.ranking().value_or(std::vector<PatternGain>());
  const bool isStale = ranker.isStale();
  double largest = 0;
  for (const PatternGain& each : ranking) largest = std::max({largest, each.gain(), each.noise()});

  m_table->setRecords(static_cast<int>(ranking.size()), [ranking, largest, isStale](int record, int column) {
    Cell cell = rankingCell(ranking[record], static_cast<RankingField>(column), largest);
    if (isStale) {
      cell.tone = Tone::Faint;
      cell.barScale = HeatScale::Grey;
    }
    return cell;
  });
  const QString device = ranking.empty() || ranking[0].device.empty() ? QString() : " on " + shown(ranking[0].device);
  const QString where = shipsOnOnnxRuntime(ranker.recipe()) ? "the export on ONNX Runtime" : "the Recipe" + device;
  m_method->setText(isStale
                        ? wording::outdated
                        : "Each was switched off alone and raced against " + where + ", so the savings do not add up.");
}

}  // namespace fusescope::ui
