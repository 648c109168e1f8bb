#include "ui/panels/fusion_model.h"

#include "model/units.h"
#include "ui/style/icons.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

// An index holds 0 for a switch, and one more than its switch's row for a decision.
int switchRowOf(const QModelIndex& index) { return static_cast<int>(index.internalId()) - 1; }

}  // namespace

FusionModel::FusionModel(Document& document, Planner& planner, QObject* parent)
    : QAbstractItemModel(parent), m_document(&document), m_planner(&planner) {
  addKind(FusionSwitch::Kind::Clustering, "Clustering", "These change only how Fusescope runs the model.");
  addKind(FusionSwitch::Kind::CleanUp, "Rewrites", "These change the graph, and so the exported model.");
  connect(&planner, &Planner::planChanged, this, [this] { setPlan(m_planner->plan()); });
  connect(&document, &Document::recipeChanged, this, &FusionModel::repaintRows);
}

void FusionModel::addKind(FusionSwitch::Kind kind, const QString& title, const QString& description) {
  const std::size_t heading = m_rows.size();
  m_rows.push_back({.title = title, .description = description, .isHeading = true});
  for (const FusionSwitch& each : fusionSwitches()) {
    if ((each.kind == FusionSwitch::Kind::Clustering) != (kind == FusionSwitch::Kind::Clustering)) continue;
    m_rows[heading].switches.push_back(each.name);
    m_rows.push_back({.title = shown(each.name), .description = shown(each.description), .switches = {each.name}});
  }
}

/// Replaces the children without a reset, so that the view keeps its place and what is expanded.
void FusionModel::setPlan(PlanPtr plan) {
  for (int place = 0; place < rowCount(); ++place) {
    Row& row = m_rows[place];
    std::vector<const Decision*> decisions;
    if (plan && !row.isHeading) {
      for (const Decision& decision : plan->decisions) {
        if (decision.rule == row.switches.front()) decisions.push_back(&decision);
      }
    }
    std::ranges::sort(decisions, {}, [](const Decision* each) { return std::tie(each->applied, each->nodes); });
    row.applied = static_cast<int>(std::ranges::count(decisions, true, &Decision::applied));
    row.refused = static_cast<int>(decisions.size()) - row.applied;
    if (!row.decisions.empty()) {
      beginRemoveRows(index(place, 0), 0, static_cast<int>(row.decisions.size()) - 1);
      row.decisions.clear();
      endRemoveRows();
    }
    if (!decisions.empty()) {
      beginInsertRows(index(place, 0), 0, static_cast<int>(decisions.size()) - 1);
      row.decisions = std::move(decisions);
      endInsertRows();
    }
  }
  m_plan = std::move(plan);
  repaintRows();
}

void FusionModel::repaintRows() { emit dataChanged(index(0, 0), index(rowCount() - 1, FieldCount - 1)); }

const Decision* FusionModel::decisionAt(const QModelIndex& index) const {
  return index.isValid() && switchRowOf(index) >= 0 ? m_rows[switchRowOf(index)].decisions[index.row()] : nullptr;
}

QString FusionModel::placeOf(const Decision& decision) const {
  if (decision.nodes.empty()) return "The model";
  const std::vector<ItemId> items = m_document->diagram()->itemsOf({decision.nodes.data(), 1});
  const Diagram::Item* item = items.empty() ? nullptr : &m_document->diagram()->items[items.front()];
  if (item && !item->name.isEmpty()) return item->name;
  return (item ? item->title : "Node") + " #" + shown(decision.nodes.front().toString());
}

QString FusionModel::explain(const QModelIndex& index) const {
  if (!index.isValid()) return {};
  const Decision* decision = decisionAt(index);
  if (!decision) return m_rows[index.row()].description;
  return decision->applied ? "Applied at " + placeOf(*decision)
                           : "Refused at " + placeOf(*decision) + ": " + shown(decision->reason);
}

QModelIndex FusionModel::index(int row, int column, const QModelIndex& parent) const {
  return hasIndex(row, column, parent) ? createIndex(row, column, parent.row() + 1) : QModelIndex();
}

QModelIndex FusionModel::parent(const QModelIndex& child) const {
  return decisionAt(child) ? createIndex(switchRowOf(child), 0) : QModelIndex();
}

int FusionModel::rowCount(const QModelIndex& parent) const {
  if (!parent.isValid()) return static_cast<int>(m_rows.size());
  return parent.column() > 0 || switchRowOf(parent) >= 0 ? 0 : static_cast<int>(m_rows[parent.row()].decisions.size());
}

int FusionModel::columnCount(const QModelIndex& /*parent*/) const { return FieldCount; }

Qt::ItemFlags FusionModel::flags(const QModelIndex& index) const {
  Qt::ItemFlags flags = QAbstractItemModel::flags(index);
  return flags.setFlag(Qt::ItemIsUserCheckable, index.column() == Name && !decisionAt(index));
}

Qt::CheckState FusionModel::stateOf(const Row& row) const {
  const auto on = std::ranges::count_if(
      row.switches, [&](std::string_view name) { return isOn(m_document->recipe(), *findSwitch(name)); });
  if (on == 0) return Qt::Unchecked;
  return on == std::ssize(row.switches) ? Qt::Checked : Qt::PartiallyChecked;
}

Cell FusionModel::cellOf(const Row& row, int column) const {
  if (column == Name) {
    return {.text = row.title,
            .tone = row.isHeading || stateOf(row) == Qt::Unchecked ? Tone::Muted : Tone::Normal,
            .toolTip = row.description};
  }
  if (row.isHeading || !m_plan) return {};
  const int count = column == Applied ? row.applied : row.refused;
  if (count == 0) return {.text = "–", .tone = Tone::Faint, .number = 0};
  const Tone tone = column == Applied ? Tone::Normal : Tone::Warning;
  return {.text = shown(formatInteger(count)), .tone = m_planner->isCurrent() ? tone : Tone::Faint, .number = count};
}

QVariant FusionModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  if (role == Qt::TextAlignmentRole) return headerData(index.column(), Qt::Horizontal, role);
  if (const Decision* decision = decisionAt(index)) {
    if (index.column() != Name) return {};
    return Cell{.text = decision->applied ? placeOf(*decision) : shown(decision->reason),
                .tone = Tone::Muted,
                .icon = decision->applied ? iconOf("check", Tone::Good) : iconOf("close", Tone::Warning),
                .toolTip = explain(index)}
        .data(role);
  }
  const Row& row = m_rows[index.row()];
  if (role == Qt::CheckStateRole && index.column() == Name) return stateOf(row);
  if (role == Qt::FontRole && row.isHeading) return fontOf(Lettering::Caption);
  return cellOf(row, index.column()).data(role);
}

QVariant FusionModel::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
  if (role == Qt::TextAlignmentRole)
    return static_cast<int>(Qt::AlignVCenter | (section == Name ? Qt::AlignLeft : Qt::AlignRight));
  return role == Qt::DisplayRole ? QStringList{"Pattern", "Applied", "Refused"}.value(section) : QVariant();
}

bool FusionModel::setData(const QModelIndex& index, const QVariant& value, int role) {
  if (role != Qt::CheckStateRole || !flags(index).testFlag(Qt::ItemIsUserCheckable)) return false;
  const Row& row = m_rows[index.row()];
  const bool on = value.toInt() != Qt::Unchecked;
  m_document->setRecipe(withSwitches(m_document->recipe(), row.switches, on),
                        QString("switching %1 %2").arg(row.title.toLower(), on ? "on" : "off"));
  return true;
}

}  // namespace fusescope::ui
