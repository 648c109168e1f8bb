#include <QPainter>

#include "model/units.h"
#include "optimizer/options.h"
#include "optimizer/precision/choices.h"
#include "profiler/accuracy/calibration.h"
#include "renderers/precision_mix.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/document/precision_choices.h"
#include "ui/document/workbench.h"
#include "ui/panels/option_button.h"
#include "ui/panels/precision_panel.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/precision_button.h"
#include "ui/widgets/sheet.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// The share of the nodes in each precision.
class PrecisionBar : public QWidget {
 public:
  PrecisionBar(PrecisionMix mix, bool isStale) : m_mix(mix), m_isStale(isStale) { setFixedHeight(12); }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setOpacity(m_isStale ? 0.35 : 1);
    constexpr double narrowest = 6;  // so that one node in a thousand shows
    const double room =
        width() + 2 - narrowest * static_cast<double>(precisionCount - std::ranges::count(m_mix.nodes, 0));
    double x = 0;
    for (int place = precisionCount - 1; place >= 0; --place) {
      if (m_mix.nodes[place] == 0) continue;
      const double part = narrowest + room * m_mix.nodes[place] / m_mix.total();
      painter.setBrush(currentTheme().colorOf(static_cast<Precision>(place)));
      painter.drawRoundedRect(QRectF(x, 6, part - 2, 6), 2, 2);
      x += part;
    }
  }

 private:
  PrecisionMix m_mix;
  bool m_isStale;
};

/// Empty if there is no cast.
QString describeCasts(const Workbench& workbench) {
  const Plan& plan = *workbench.planner.plan();
  int all = 0;
  int alone = 0;
  double milliseconds = 0;
  for (const auto& [cluster, measured] : std::views::zip(plan.clusters, workbench.measurer.clusters())) {
    const Casts casts = castsIn(plan, cluster);
    all += casts.count;
    if (casts.areAlone) alone += casts.count;
    if (casts.areAlone && measured && !workbench.measurer.isStale()) milliseconds += measured->milliseconds;
  }
  if (all == 0) return {};
  const std::string cost = milliseconds > 0 ? ": " + formatMilliseconds(milliseconds) : "";
  return shown(counted(all, "cast") + (alone == 0 ? ", all fused" : formatted(", {} not fused{}", alone, cost)));
}

void writeModelPrecision(Sheet& sheet, Workbench& workbench) {
  Document& document = workbench.document;
  const std::string& all = document.recipe().precisions.types.all;
  const bool isOwn = precisionNamed(all) == Precision::Own;
  sheet.control({.text = "Whole model"},
                makePrecisionButton("Precision of the model", isOwn ? "" : all, "As in the file",
                                    [&document](std::string_view name) { chooseModelPrecision(document, name); }));
  if (!isOwn) sheet.control({.text = "Applies to"}, makeOptionButton(document, "Scope", "precision-scope"));

  const PlanPtr& plan = workbench.planner.plan();
  PrecisionMix mix;
  for (const PrecisionDecision& decision : plan ? std::span(plan->precisions) : std::span<const PrecisionDecision>()) {
    if (decision.given != Precision::Own) ++mix.nodes[static_cast<int>(decision.given)];
  }
  if (mix.total() == 0) return;
  const bool isStale = !workbench.planner.isCurrent();
  const bool isUniform = std::ranges::contains(mix.nodes, mix.total());
  sheet.add(new PrecisionBar(mix, isStale));
  const QString nodes =
      (isUniform ? shown(counted(mix.total(), "node")) + " in " : QString()) + mix.text() + ", after the rewrites";
  sheet.smallPrint((nodes + '\n' + describeCasts(workbench)).trimmed().replace('\n', QChar::LineSeparator),
                   isStale ? Tone::Faint : Tone::Muted);
}

QString describeCalibration(const Workbench& workbench) {
  const Calibration& calibration = workbench.document.recipe().precisions.calibration;
  if (workbench.calibrator.isBusy()) return "Calibrating…";
  if (workbench.calibrator.isUnfinished()) return "Calibration did not finish, so ranges may be missing.";
  if (calibration.ranges.empty()) return "No node needs a calibrated range.";
  return shown(counted(std::ssize(calibration.ranges), "range") +
               (calibration.samples > 0 ? " from " + counted(calibration.samples, "sample") : ""));
}

void writeCalibration(Sheet& sheet, Workbench& workbench) {
  Document& document = workbench.document;
  Calibrator& calibrator = workbench.calibrator;
  const Recipe& recipe = document.recipe();
  if (!mayNeedCalibration(recipe) && recipe.precisions.scales == Precisions().scales) return;
  sheet.section("Calibration of int8");
  sheet.control({.text = "Scales"}, makeOptionButton(document, "Scales", "scales"));
  if (!mayNeedCalibration(recipe)) return;

  const std::span methods = findOption("calibration")->choices;
  sheet.control({.text = "Method"},
                new ChoiceButton("Calibration method", methods, recipe.precisions.calibration.method,
                                 [&document, &calibrator, methods](std::size_t place) {
                                   Calibration settings = document.recipe().precisions.calibration;
                                   settings.method = methods[place];
                                   calibrator.calibrateAgain(settings, "changing the calibration");
                                 }));
  sheet.smallPrint(describeCalibration(workbench), calibrator.isUnfinished() ? Tone::Warning : Tone::Muted);
  if (calibrationWarning(recipe)) {
    sheet.warning("These come from generated inputs. Real data has other ranges, and may be clipped.");
  }
  const auto calibrateOn = [&document, &calibrator](std::vector<std::string> sources) {
    Calibration settings = document.recipe().precisions.calibration;
    settings.sources = std::move(sources);
    calibrator.calibrateAgain(settings, "calibrating again");
  };
  QPushButton* again =
      makeButton("Calibrate again", "small",
                 [calibrateOn, sources = recipe.precisions.calibration.sources] { calibrateOn(sources); });
  again->setEnabled(!calibrator.isBusy());
  sheet.buttons({again, makeButton("On a folder…", "small",
                                   [&sheet, calibrateOn] { askForSamples(sheet.window(), true, calibrateOn); })});
}

void writeNodePrecisions(Sheet& sheet, Document& document) {
  const NodeChoices located = locatedPrecisions(document);
  sheet.section(located.empty() ? "Nodes" : shown(counted(std::ssize(located), "node")));
  if (located.empty()) {
    sheet.smallPrint("Right-click a node or a block to give it a precision of its own.");
  }
  const auto writeRow = [&](const QString& text, const std::string& name, const std::vector<NodePath>& nodes) {
    const QString type = nodes.size() == 1 ? shown(document.outline()->at(nodes.front()).op) : QString();
    sheet.control(
        {.text = text, .detail = text.contains(type) ? QString() : type, .tone = Tone::Accent, .toolTip = text},
        makePrecisionButton("Precision of " + text, name, "No choice",
                            [&document, nodes](std::string_view other) { choosePrecisionAt(document, nodes, other); }),
        [&document, nodes] { document.select({.nodes = nodes}); });
  };
  constexpr std::size_t mostListed = 12;
  for (const auto alike :
       located | std::views::chunk_by([](const auto& a, const auto& b) { return a.first == b.first; })) {
    std::vector<NodePath> nodes;
    for (const auto& [name, node] : alike) nodes.push_back(node.path);
    const std::string& name = alike.front().first;
    if (nodes.size() > mostListed) {
      writeRow(shown(counted(std::ssize(nodes), "node")), name, nodes);
      continue;
    }
    for (const NodePath& node : nodes) writeRow(shown(nameIn(*document.outline(), node)), name, {node});
  }
}

/// The original nodes that give floats, by their type of operator.
std::map<std::string, std::vector<NodePath>> floatNodesByType(const Diagram& diagram) {
  std::map<std::string, std::vector<NodePath>> byType;
  for (const Diagram::Item& item : diagram.items) {
    if (item.kind != Diagram::Kind::Operator || item.node == none) continue;
    const Node& node = item.graph->nodes[item.node];
    const auto givesFloats = [&](ValueId id) { return id != none && isFloat(item.graph->values[id].type.element); };
    if (!node.origins.empty() && !node.is("Constant") && std::ranges::any_of(node.outputs, givesFloats))
      byType[node.op].push_back(node.origins.front());
  }
  return byType;
}

void writeTypePrecisions(Sheet& sheet, Document& document) {
  const std::map<std::string, std::string>& chosen = document.recipe().precisions.types.byType;
  std::map<std::string, std::vector<NodePath>> byType = floatNodesByType(*document.diagram());
  for (const std::string& type : chosen | std::views::keys) byType.try_emplace(type);
  std::vector<std::pair<std::string, std::vector<NodePath>>> types(byType.begin(), byType.end());
  std::ranges::stable_sort(types, std::greater(), [](const auto& type) { return type.second.size(); });
  if (!types.empty()) sheet.section("Operator types");
  constexpr std::size_t mostListed = 200;
  for (const auto& [type, nodes] : types | std::views::take(mostListed)) {
    const std::string current = chosen.contains(type) ? chosen.at(type) : "";
    sheet.control(
        {.text = shown(type),
         .detail = shown(formatInteger(std::ssize(nodes))),
         .toolTip = "Select every " + shown(type)},
        makePrecisionButton("Precision of every " + shown(type), current, "As the model",
                            [&document, type](std::string_view name) { choosePrecisionOf(document, type, name); }),
        [&document, nodes] { document.select({.nodes = nodes}); });
  }
}

}  // namespace

void writePrecisionChoices(Sheet& sheet, Workbench& workbench) {
  writeModelPrecision(sheet, workbench);
  writeCalibration(sheet, workbench);
  writeNodePrecisions(sheet, workbench.document);
  writeTypePrecisions(sheet, workbench.document);
}

}  // namespace fusescope::ui
