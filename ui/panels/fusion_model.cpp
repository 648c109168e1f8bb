#include "ui/panels/fusion_model.h"

#include "model/units.h"
#include "optimizer/ships_on.h"
#include "ui/document/fusion_choices.h"
#include "ui/style/icons.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

// An index holds 0 for a switch, and one more than its switch's row for a decision.
int switchRowOf(const QModelIndex& index) { return static_cast<int>(index.internalId()) - 1; }

bool isRefusal(const Decision& decision) { return !decision.applied && !decision.isSwitchedOff; }

}  // namespace

FusionModel::FusionModel(Document& document, Planner& planner, QObject* parent)
    : QAbstractItemModel(parent), m_document(&document), m_planner(&planner) {
  using enum FusionSwitch::Kind;
  addKind(Clustering, "Clustering", "These change only how Fusescope runs the model.");
  addKind(Recognition, "Recognition", "These find an operator that an exporter has spelled out in smaller ones.");
  addKind(Algebra, "Linear algebra", "These move work into weights, and merge layers.");
  addKind(CleanUp, "Clean-up", "These remove what an exporter left behind.");
  connect(&planner, &Planner::planChanged, this, [this] { setPlan(m_planner->plan()); });
  connect(&document, &Document::recipeChanged, this, &FusionModel::repaintRows);
  connect(&document, &Document::opened, this, [this] {
    setPlan(nullptr);
    for (Row& row : m_rows) row.concernsModel = false;
  });
}

void FusionModel::addKind(FusionSwitch::Kind kind, const QString& title, const QString& description) {
  const std::size_t heading = m_rows.size();
  m_rows.push_back({.title = title, .description = description, .isHeading = true});
  for (const FusionSwitch& each : fusionSwitches()) {
    if (each.kind != kind) continue;
    m_rows[heading].switches.push_back(&each);
    m_rows.push_back({.title = shown(each.name), .description = shown(each.description), .switches = {&each}});
  }
}

void FusionModel::setPlan(PlanPtr plan) {
  const PlanPtr old = std::exchange(m_plan, std::move(plan));  // the rows still point into it
  const std::span<const Decision> all = m_plan ? m_plan->decisions : std::span<const Decision>();
  for (int place = 0; place < rowCount(); ++place) {
    Row& row = m_rows[place];
    if (row.isHeading) continue;
    std::vector<const Decision*> decisions;
    for (const Decision& decision : all) {
      if (decision.rule == row.switches[0]->name) decisions.push_back(&decision);
    }
    std::ranges::sort(decisions, [](const Decision* a, const Decision* b) {
      return isRefusal(*a) == isRefusal(*b) ? a->nodes < b->nodes : isRefusal(*b);
    });
    row.tally = tallyOf(all, row.switches[0]->name);
    setDecisions(place, std::move(decisions));
  }
  repaintRows();
}

/// Adds or removes children only at the end, so that the view keeps its place and its current row.
void FusionModel::setDecisions(int place, std::vector<const Decision*> decisions) {
  const QModelIndex parent = index(place, 0);
  std::vector<const Decision*>& children = m_rows[place].decisions;
  const int before = rowCount(parent);
  const auto after = static_cast<int>(decisions.size());
  std::copy_n(decisions.begin(), std::min(before, after), children.begin());
  if (after < before) beginRemoveRows(parent, after, before - 1);
  if (after > before) beginInsertRows(parent, before, after - 1);
  children = std::move(decisions);
  if (after < before) endRemoveRows();
  if (after > before) endInsertRows();
  if (after > 0) emit dataChanged(index(0, 0, parent), index(after - 1, FieldCount - 1, parent));
}

void FusionModel::repaintRows() {
  const Recipe& recipe = m_document->recipe();
  Row* heading = nullptr;
  for (Row& row : m_rows) {
    if (row.isHeading) {
      heading = &row;
      continue;
    }
    const FusionSwitch& rule = *row.switches[0];
    // A provisional Plan has yet to be clustered.
    const bool isUntried = rule.kind == FusionSwitch::Kind::Clustering && m_plan && m_plan->isProvisional;
    const bool isNamed = recipe.fusionOff.contains(rule.name) || recipe.fusionOn.contains(rule.name);
    const bool isWithheld = shipsOnOnnxRuntime(recipe) && rule.start == FusionSwitch::Start::NotInExports;
    if (!row.decisions.empty() || isUntried || isNamed || isWithheld) row.concernsModel = heading->concernsModel = true;
  }
  emit dataChanged(index(0, 0), index(rowCount() - 1, FieldCount - 1));
}

const Decision* FusionModel::decisionAt(const QModelIndex& index) const {
  return index.isValid() && switchRowOf(index) >= 0 ? m_rows[switchRowOf(index)].decisions[index.row()] : nullptr;
}

const FusionSwitch* FusionModel::switchAt(const QModelIndex& index) const {
  const bool isSwitch = index.isValid() && switchRowOf(index) < 0 && !m_rows[index.row()].isHeading;
  return isSwitch ? m_rows[index.row()].switches[0] : nullptr;
}

QString FusionModel::explain(const QModelIndex& index) const {
  if (!index.isValid()) return {};
  const Decision* decision = decisionAt(index);
  if (!decision) return m_rows[index.row()].description;
  const QString place = placeOf(*decision, *m_document);
  if (isRefusal(*decision)) return "Refused at " + place + ": " + shown(decision->reason);
  return (decision->applied ? "Applied at " : "Switched off at ") + place;
}

QModelIndex FusionModel::index(int row, int column, const QModelIndex& parent) const {
  return hasIndex(row, column, parent) ? createIndex(row, column, parent.row() + 1) : QModelIndex();
}

QModelIndex FusionModel::parent(const QModelIndex& child) const {
  return child.isValid() && switchRowOf(child) >= 0 ? createIndex(switchRowOf(child), 0) : QModelIndex();
}

int FusionModel::rowCount(const QModelIndex& parent) const {
  if (!parent.isValid()) return static_cast<int>(m_rows.size());
  return parent.column() > 0 || switchRowOf(parent) >= 0 ? 0 : static_cast<int>(m_rows[parent.row()].decisions.size());
}

int FusionModel::columnCount(const QModelIndex& /*parent*/) const { return FieldCount; }

Qt::ItemFlags FusionModel::flags(const QModelIndex& index) const {
  const Decision* decision = decisionAt(index);
  const bool isChoice = !decision || (!isRefusal(*decision) && !decision->nodes.empty());
  return QAbstractItemModel::flags(index).setFlag(Qt::ItemIsUserCheckable, index.column() == Name && isChoice);
}

/// For what is measured, which on ONNX Runtime is the export.
bool FusionModel::isTicked(const FusionSwitch& rule) const {
  return isOn(m_document->recipe(), rule, shipsOnOnnxRuntime(m_document->recipe()));
}

/// A heading is fully ticked when all that start so are on.
Qt::CheckState FusionModel::stateOf(const Row& row) const {
  const auto isTickedHere = [&](const FusionSwitch* rule) { return isTicked(*rule); };
  const auto isUsual = [&](const FusionSwitch* rule) {
    return isTicked(*rule) || rule->start != FusionSwitch::Start::On;
  };
  if (std::ranges::none_of(row.switches, isTickedHere)) return Qt::Unchecked;
  return std::ranges::all_of(row.switches, isUsual) ? Qt::Checked : Qt::PartiallyChecked;
}

Cell FusionModel::nameOf(const Row& row) const {
  const FusionSwitch& first = *row.switches[0];
  const Recipe& recipe = m_document->recipe();
  Cell cell{.text = row.title,
            .tone = row.isHeading || stateOf(row) == Qt::Unchecked ? Tone::Muted : Tone::Normal,
            .toolTip = row.description};
  if (!hasEffect(first, recipe)) {
    cell.tone = Tone::Faint;
    if (row.isHeading) cell.detail = "not on ONNX Runtime";
  } else if (row.tally.off > 0) {
    cell.detail = shown(formatInteger(row.tally.off)) + " off";
  }
  if (const std::string_view remark = remarkOn(first, recipe); !remark.empty() && !row.isHeading)
    cell.toolTip += '\n' + sentence(remark) + '.';
  return cell;
}

Cell FusionModel::countOf(const Row& row, int column) const {
  if (row.isHeading || !m_plan) return {};
  const std::int64_t count = column == Applied ? row.tally.applied : row.tally.refused;
  if (count == 0) return Cell::absent(0);
  const Tone tone = column == Applied ? Tone::Normal : Tone::Warning;
  return {.text = shown(formatInteger(count)), .tone = m_planner->isCurrent() ? tone : Tone::Faint, .number = count};
}

QVariant FusionModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  if (role == Qt::TextAlignmentRole) return headerData(index.column(), Qt::Horizontal, role);
  if (const Decision* decision = decisionAt(index)) {
    if (index.column() != Name) return {};
    if (role == Qt::CheckStateRole && flags(index).testFlag(Qt::ItemIsUserCheckable))
      return decision->applied ? Qt::Checked : Qt::Unchecked;
    return Cell{.text = isRefusal(*decision) ? shown(decision->reason) : placeOf(*decision, *m_document),
                .tone = Tone::Muted,
                .icon = isRefusal(*decision) ? iconOf("close", Tone::Warning) : QIcon(),
                .toolTip = explain(index)}
        .data(role);
  }
  const Row& row = m_rows[index.row()];
  if (role == Qt::CheckStateRole && index.column() == Name) return stateOf(row);
  if (role == Qt::FontRole && row.isHeading) return fontOf(Lettering::Caption);
  return (index.column() == Name ? nameOf(row) : countOf(row, index.column())).data(role);
}

QVariant FusionModel::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
  if (role == Qt::TextAlignmentRole)
    return static_cast<int>(Qt::AlignVCenter | (section == Name ? Qt::AlignLeft : Qt::AlignRight));
  return role == Qt::DisplayRole ? QStringList{"Pattern", "Applied", "Refused"}.value(section) : QVariant();
}

bool FusionModel::setData(const QModelIndex& index, const QVariant& value, int role) {
  if (role != Qt::CheckStateRole || !flags(index).testFlag(Qt::ItemIsUserCheckable)) return false;
  const bool on = value.toInt() != Qt::Unchecked;
  if (const Decision* decision = decisionAt(index)) {
    ui::switchAt(*m_document, decision->rule, std::span(decision->nodes).first(on ? decision->nodes.size() : 1), on);
  } else {
    toggle(m_rows[index.row()], on);
  }
  return true;
}

void FusionModel::toggle(const Row& row, bool on) {
  std::vector<std::string_view> names;
  for (const FusionSwitch* rule : row.switches) {
    // One that approximates is switched on only by itself.
    if (!on || !row.isHeading || rule->start != FusionSwitch::Start::Off) names.push_back(rule->name);
  }
  m_document->setRecipe(withSwitches(m_document->recipe(), names, on),
                        QString("switching %1 %2").arg(row.title.toLower(), on ? "on" : "off"));
}

}  // namespace fusescope::ui
