#include "renderers/colouring.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <unordered_map>

#include "optimizer/training/phases.h"

namespace fusescope {
namespace {

struct MarkLook {
  const char* name;
  const char* symbol;
  QColor Theme::* color;
};

constexpr auto markLooks = std::to_array<MarkLook>({{"", "", nullptr},
                                                    {"2:4 sparse weights", "½", &Theme::mutedText},
                                                    {"Added", "+", &Theme::good},
                                                    {"Removed", "–", &Theme::danger},
                                                    {"Changed", "~", &Theme::warning},
                                                    {"Last check's overflow", "!", &Theme::faintText},
                                                    {"Warning", "!", &Theme::warning},
                                                    {"First NaN or infinity", "!", &Theme::danger},
                                                    {"Problem", "!", &Theme::danger}});

Colouring::Totals emptyTotals(const Diagram& diagram, const QString& title, Series::Unit unit, Series::Source source) {
  const std::vector<std::optional<double>> nothing(diagram.items.size());
  return {{title, unit, source}, nothing, nothing};
}

Colouring::Totals countsOf(const Diagram& diagram, Overlay::Count count) {
  using enum Overlay::Count;
  const QString title = count == Macs ? "MACs" : count == Parameters ? "Parameters" : "Bytes read and written";
  auto totals =
      emptyTotals(diagram, title, count == Bytes ? Series::Unit::Bytes : Series::Unit::Count, Series::Source::Counted);
  for (std::size_t item = 0; item < diagram.items.size(); ++item) {
    const Cost& cost = diagram.items[item].cost;
    const double bytes = static_cast<double>(cost.weightBytes) + static_cast<double>(cost.inputBytes) +
                         static_cast<double>(cost.outputBytes);
    const double value = count == Bytes ? bytes : static_cast<double>(count == Macs ? cost.macs : cost.parameters);
    if (value > 0) totals.sums[item] = value;
  }
  return totals;
}

bool converts(const Diagram::Item& item) { return item.node != none && isConversion(item.graph->nodes[item.node]); }

/// Those of the figure's nodes, and of its pass if the diagram has any.
std::vector<ItemId> itemsSharing(const Diagram& diagram, const Series::Figure& figure) {
  std::vector<ItemId> items = diagram.itemsOf(figure.nodes);
  const auto isOfPass = [&](ItemId id) {
    const Diagram::Item& item = diagram.items[id];
    return item.node == none ? figure.pass == trainingPassNames[0]
                             : passOf(item.graph->nodes[item.node]) == figure.pass;
  };
  if (std::ranges::any_of(items, isOfPass)) std::erase_if(items, std::not_fn(isOfPass));
  return items;
}

/// Each figure goes to one item, so that sums count it once.
Colouring::Totals totalsOf(const Diagram& diagram, const Series& series) {
  auto totals = emptyTotals(diagram, series.title, series.unit, series.source);
  std::unordered_map<int, ItemId> clusters;
  for (ItemId item = 0; item < std::ssize(diagram.items); ++item) {
    if (diagram.items[item].kind == Diagram::Kind::Cluster) clusters[diagram.items[item].cluster] = item;
  }
  const auto weight = [&](ItemId id) {
    const Diagram::Item& item = diagram.items[id];
    return std::tuple(!item.isFoldable(), item.cost.macs, item.family != Family::Data && !converts(item));
  };
  std::vector<double> masses(diagram.items.size());  // of the means
  const auto add = [&](ItemId item, double value, double mass) {
    const double before = totals.sums[item].value_or(0);
    masses[item] += mass;
    totals.sums[item] = series.averages()     ? std::lerp(before, value, mass / masses[item])
                        : series.takesWorst() ? std::max(before, value)
                                              : before + value;
  };
  const auto share = [&](ItemId item, double value) {
    if (std::abs(value) >= std::abs(totals.shared[item].value_or(0))) totals.shared[item] = value;
  };

  for (const Series::Figure& figure : series.figures) {
    // The numbers of clusters change with the Plan, so a stale figure goes by its nodes.
    const auto cluster = clusters.find(figure.cluster);
    if (cluster != clusters.end() && diagram.items[cluster->second].origins == figure.nodes) {
      add(cluster->second, figure.value, figure.weight);
      continue;
    }
    const std::vector<ItemId> items = itemsSharing(diagram, figure);
    if (items.empty()) continue;
    add(std::ranges::max(items, {}, weight), figure.value, figure.weight);
    for (const ItemId item : items) share(item, figure.value);
  }
  for (auto item = static_cast<ItemId>(diagram.items.size()) - 1; item > Diagram::root; --item) {
    const ItemId parent = diagram.items[item].parent;
    if (totals.sums[item]) add(parent, *totals.sums[item], masses[item]);
    if (totals.shared[item]) share(parent, *totals.shared[item]);
  }
  return totals;
}

}  // namespace

Colouring::Colouring(const Scene& scene, const Overlay& overlay) {
  const Diagram& diagram = *scene.diagram;
  if (overlay.count != Overlay::Count::None) {
    m_heat = countsOf(diagram, overlay.count);
  } else if (overlay.heat) {
    m_heat = totalsOf(diagram, *overlay.heat);
  } else if (overlay.precisions) {
    m_mixes = precisionMixesOf(diagram, *overlay.precisions);
  }
  if (overlay.aside) m_aside = totalsOf(diagram, *overlay.aside);
  m_isStale = overlay.stale && overlay.count == Overlay::Count::None;
  placeMarks(diagram, overlay);
  surveyCards(scene);
}

void Colouring::placeMarks(const Diagram& diagram, const Overlay& overlay) {
  m_marks.resize(diagram.items.size());
  for (const auto& [node, mark] : overlay.marks) {
    for (const ItemId item : diagram.itemsOf({&node, 1})) m_marks[item] = std::max(m_marks[item], mark);
  }
  for (auto item = static_cast<ItemId>(diagram.items.size()) - 1; item > Diagram::root; --item) {
    if (!diagram.items[item].problem.isEmpty()) m_marks[item] = Mark::Error;
    if (m_marks[item] == Mark::None) continue;
    Mark& outer = m_marks[diagram.items[item].parent];
    outer = std::max(outer, m_marks[item]);
    if (outer == Mark::Removed && m_marks[item] == Mark::Added) outer = Mark::Changed;
  }
}

void Colouring::surveyCards(const Scene& scene) {
  std::set<Mark> marks;
  std::set<Family> families;
  for (ItemId id = 1; id < std::ssize(scene.boxes); ++id) {
    const Diagram::Item& item = scene.diagram->items[id];
    const bool isCluster = item.kind == Diagram::Kind::Cluster;
    if (!scene.isShown(id) || (scene.folds.isOpen(id) && !isCluster)) continue;
    if (m_marks[id] != Mark::None) marks.insert(m_marks[id]);
    for (int family = 0; family < familyCount; ++family) {
      if (item.nodesByFamily[family] > 0) families.insert(static_cast<Family>(family));
    }
    if (m_heat && m_heat->sums[id] && m_heat->series.addsUp()) {
      m_low = std::min(m_low, *m_heat->sums[id]);
      m_high = std::max(m_high, *m_heat->sums[id]);
    }
  }
  if (m_heat && m_heat->series.takesWorst()) spanPowersOfTen();
  if (m_heat && m_heat->series.averages()) m_high = 1;
  if (isDifference()) {  // no change is in the middle
    m_high = std::max(m_high, -m_low);
    m_low = -m_high;
  }
  m_marksShown.assign(marks.begin(), marks.end());
  m_familiesShown.assign(families.begin(), families.end());
}

/// Over the whole model, so that opening a block changes no colour.
void Colouring::spanPowersOfTen() {
  constexpr double widestRatio = 1e4;
  m_high = 1;
  m_low = m_high / widestRatio;
  if (m_heat->series.unit == Series::Unit::Fill) return;
  std::vector<double> errors;
  for (const std::optional<double>& error : m_heat->sums) {
    if (error && *error > 0 && std::isfinite(*error)) errors.push_back(*error);
  }
  if (errors.empty()) return;
  m_high = std::ranges::max(errors);
  m_low = std::clamp(std::ranges::min(errors), m_high / widestRatio, m_high / 10);
  if (!std::isfinite(m_heat->sums[Diagram::root].value_or(0))) m_high *= 10;  // so that a NaN stands out
}

bool Colouring::isDifference() const { return m_heat && m_heat->series.source == Series::Source::Difference; }

HeatScale Colouring::scale() const {
  if (m_isStale) return HeatScale::Grey;
  if (isDifference() || (m_heat && m_heat->series.unit == Series::Unit::Bound)) return HeatScale::Change;
  return m_heat && m_heat->series.source == Series::Source::Measured ? HeatScale::Warm : HeatScale::Cool;
}

std::optional<double> Colouring::levelOf(ItemId item) const {
  if (!m_heat) return {};
  const std::optional<double> value = m_heat->sums[item] ? m_heat->sums[item] : m_heat->shared[item];
  if (!value) return {};
  if (m_high <= m_low) return isDifference() ? 0.5 : 0;
  if (m_heat->series.takesWorst())
    return std::log(std::clamp(*value, m_low, m_high) / m_low) / std::log(m_high / m_low);
  return std::clamp((*value - m_low) / (m_high - m_low), 0.0, 1.0);
}

QColor Colouring::tintAt(double level, double least, const Theme& theme) const {
  return theme.heat(scale() == HeatScale::Change || isDifference() ? level : std::lerp(least, 1.0, level), scale());
}

double Colouring::shareOf(ItemId item) const {
  if (!m_heat) return 0;
  if (!m_heat->series.addsUp()) return levelOf(item).value_or(0);
  const double sum = m_heat->sums[item].value_or(0);
  if (isDifference()) return m_high > 0 ? std::abs(sum) / m_high : 0;
  return sum / m_heat->sums[Diagram::root].value_or(1);
}

std::optional<QColor> Colouring::hueOf(ItemId item, const Theme& theme) const {
  const std::optional<Precision> chief = m_mixes.empty() ? std::nullopt : m_mixes[item].chief();
  return chief ? std::optional(hueOf(*chief, theme)) : std::nullopt;
}

QColor Colouring::hueOf(Precision precision, const Theme& theme) const {
  return mixed(theme.colorOf(precision), theme.outline, m_isStale ? 0.7 : 0);
}

QColor colorOf(Mark mark, const Theme& theme) {
  const QColor Theme::* color = markLooks[static_cast<int>(mark)].color;
  return color ? theme.*color : QColor();
}

QString symbolOf(Mark mark) { return markLooks[static_cast<int>(mark)].symbol; }

QString nameOf(Mark mark) { return markLooks[static_cast<int>(mark)].name; }

}  // namespace fusescope
