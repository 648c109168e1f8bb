// A picture as DOT, for Graphviz's own tools, and as plain text.
#include <set>

#include "renderers/colouring.h"
#include "renderers/export.h"
#include "renderers/layout/metrics.h"

namespace fusescope {
namespace {

/// The items of a picture, without their places.
class ShownItems {
 public:
  ShownItems(const Picture& picture, Folds folds)
      : m_scene(withoutGeometry(picture.diagram, std::move(folds))), m_colouring(m_scene, picture.overlay) {}

  [[nodiscard]] const Folds& folds() const { return m_scene.folds; }
  [[nodiscard]] const Colouring& colouring() const { return m_colouring; }

  /// The title first.
  [[nodiscard]] QStringList wordsOf(ItemId id) const {
    const Diagram::Item& item = m_scene.diagram->items[id];
    QStringList words{(item.title + u' ' + repeatsLabel(item)).trimmed()};
    if (!item.subtitle.isEmpty()) words += item.subtitle;
    for (QString line : item.lines) words += line.replace(u'\t', u' ').trimmed();
    for (const auto* totals : {&m_colouring.heat(), &m_colouring.aside()}) {
      if (*totals && (*totals)->sums[id]) words += (*totals)->series.title + u' ' + (*totals)->badge(id);
    }
    if (const PrecisionMix* mix = m_colouring.mixOf(id); mix && mix->total() > 0) words += mix->text();
    if (!item.problem.isEmpty()) {
      words += "Problem: " + item.problem;
    } else if (m_colouring.markOf(id) != Mark::None) {
      words += nameOf(m_colouring.markOf(id));
    }
    return words;
  }

 private:
  static Scene withoutGeometry(const DiagramPtr& diagram, Folds folds) {
    Scene scene{diagram, std::move(folds), std::vector<Scene::Box>(diagram->items.size())};
    for (ItemId item = 0; item < std::ssize(scene.boxes); ++item) {
      if (scene.folds.shownFor(*diagram, item) == item) scene.boxes[item].rect = {0, 0, 1, 1};
    }
    return scene;
  }

  Scene m_scene;
  Colouring m_colouring;
};

std::string dotString(QStringList lines) {
  for (QString& line : lines) line.replace(u'\\', R"(\\)").replace(u'"', R"(\")").replace(u'&', "&amp;");
  return '"' + lines.join(R"(\n)").toStdString() + '"';
}

std::string dotColor(const QColor& color) { return dotString({color.name()}); }

void writeDotItems(std::string& dot, const Picture& picture, const ShownItems& listing, ItemId block, int depth) {
  const std::string indent(2 * static_cast<std::size_t>(depth), ' ');
  const Theme& theme = picture.theme;
  for (const ItemId id : picture.diagram->items[block].children) {
    const Diagram::Item& item = picture.diagram->items[id];
    if (listing.folds().isOpen(id)) {
      dot += formatted("{0}subgraph cluster_{1} {{\n{0}  label={2}\n", indent, id,
                       dotString(listing.wordsOf(id).first(1)));
      writeDotItems(dot, picture, listing, id, depth + 1);
      dot += indent + "}\n";
      continue;
    }
    const std::optional<double> level = listing.colouring().levelOf(id);
    const bool showsFamily = item.kind == Diagram::Kind::Operator && listing.colouring().showsFamilies();
    const QColor hue =
        listing.colouring().hueOf(id, theme).value_or(showsFamily ? theme.colorOf(item.family) : theme.surface);
    const QColor fill = level ? theme.heat(*level, listing.colouring().scale()) : mixed(theme.surface, hue, 0.15);
    dot += formatted("{}n{} [label={} fillcolor={} fontcolor={}]\n", indent, id, dotString(listing.wordsOf(id)),
                     dotColor(fill), dotColor(textOn(fill)));
  }
}

QString describe(const Diagram::Signal& signal) { return (signal.name + u' ' + signal.shape).trimmed(); }

}  // namespace

std::string toDot(const Picture& picture) {
  const Diagram& diagram = *picture.diagram;
  const ShownItems listing(picture, foldsOf(picture));
  const Theme& theme = picture.theme;
  std::string dot = formatted(
      "digraph model {{\n"
      "  graph [fontname=\"sans-serif\" fontsize=11 labeljust=l style=rounded bgcolor={0} color={1} fontcolor={2}]\n"
      "  node [fontname=\"sans-serif\" fontsize=11 shape=box style=\"rounded,filled\" color={1}]\n"
      "  edge [fontname=\"sans-serif\" fontsize=9 arrowsize=0.6 color={3} fontcolor={2}]\n",
      dotColor(theme.canvas), dotColor(theme.outline), dotColor(theme.mutedText), dotColor(theme.wire));
  writeDotItems(dot, picture, listing, Diagram::root, 1);
  std::set<std::pair<int, ItemId>> written;
  for (const Diagram::Link& link : diagram.links) {
    const Diagram::Signal& signal = diagram.tensors[link.signal];
    const ItemId from = listing.folds().shownFor(diagram, signal.producer);
    const ItemId to = listing.folds().shownFor(diagram, link.consumer);
    if ((from == to && to != link.consumer) || !written.emplace(link.signal, to).second) continue;
    dot += formatted("  n{} -> n{} [label={}{}]\n", from, to, dotString({signal.shape}),
                     link.isStub ? " style=dashed constraint=false" : "");
  }
  return dot + "}\n";
}

std::string toText(const Picture& picture) {
  const Diagram& diagram = *picture.diagram;
  // Text has no screen to fit, so by default it lists everything.
  const ShownItems listing(picture, picture.folds.value_or(Folds::allOpen(diagram)));
  std::vector<QStringList> results(diagram.items.size());
  for (const Diagram::Signal& signal : diagram.tensors) results[signal.producer] += describe(signal);

  std::string text;
  std::vector<std::size_t> depths(diagram.items.size());
  for (ItemId id = 1; id < std::ssize(diagram.items);
       id = listing.folds().isOpen(id) ? id + 1 : diagram.items[id].end) {
    const Diagram::Item& item = diagram.items[id];
    depths[id] = item.parent == Diagram::root ? 0 : depths[item.parent] + 1;
    const QStringList words = listing.wordsOf(id);
    QString line = item.kind == Diagram::Kind::Input ? "input " : item.kind == Diagram::Kind::Output ? "output " : "";
    line += words.front();
    if (words.size() > 1) line += " (" + words.sliced(1).join("; ") + ")";
    if (!item.isFoldable()) {
      QStringList reads;
      for (const Diagram::Link& link : diagram.linksInto(id)) reads += diagram.tensors[link.signal].name;
      if (!reads.isEmpty()) line += " <- " + reads.join(", ");
      if (!results[id].isEmpty()) line += " -> " + results[id].join(", ");
    }
    text.append(2 * depths[id], ' ').append(line.toStdString()).append("\n");
  }
  return text;
}

}  // namespace fusescope
