#include "renderers/charts/memory_chart.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>

#include "model/units.h"
#include "profiler/memory/figures.h"
#include "renderers/charts/slivers.h"
#include "renderers/diagram/labels.h"
#include "renderers/printable.h"

namespace fusescope {
namespace {

using BlockKind = MemoryMap::Block::Kind;

QString amountOfMemory(std::int64_t bytes) { return QString::fromStdString(formatBytes(static_cast<double>(bytes))); }

QString budgetTitleOf(const MemoryChart& chart) {
  if (chart.budget == 0) return chart.offersBudget ? "Drag to set a budget" : "";
  const MemoryShapes& content = *chart.content;
  const double level = content.levelOf(chart.budget);
  const char* direction = level > chart.window.bottom() ? "▲ " : level < chart.window.top() ? "▼ " : "";
  return QString("%1%2 budget %3")
      .arg(direction, content.map->countsTotal ? "Total" : "Arena", amountOfMemory(chart.budget));
}

class MemoryPainter {
 public:
  MemoryPainter(const MemoryChart& chart, Surface& surface, const Theme& theme)
      : m_chart(chart),
        m_map(*chart.content->map),
        m_surface(surface),
        m_theme(theme),
        m_plot(chart.plot()),
        m_area(m_plot.area()),
        m_window(chart.window) {}

  void paint() const {
    paintHeading();
    paintGround();
    // Step 1 lies between 0 and 1, and has its tick in its middle.
    const Axis steps = Axis::ofCounts(m_window.left() + 0.5, m_window.right() + 0.5, m_area.width() / 60);
    m_plot.paintAxes(m_surface, steps.ticks(), m_theme);
    const std::vector<Tile> roomy = paintBlocks();
    paintSelectedSteps();
    std::vector<QRectF> taken = curve();
    for (const QRectF& piece : taken) m_surface.box(piece, 0, curveColor(), {});
    taken.append_range(otherMarks());
    for (const Tile& tile : roomy) paintLabel(tile, taken);
    paintPeak();
    paintBudget();
  }

 private:
  /// A block as it is painted.
  struct Tile {
    int block = 0;
    QRectF box;
    QColor fill;
    bool isSelected = false;
  };

  static constexpr double lineHeight = 13;

  [[nodiscard]] double xOf(double step) const {
    return m_area.left() + ((step - m_window.left()) / m_window.width() * m_area.width());
  }
  [[nodiscard]] double yOf(double bytes) const {
    return m_area.bottom() - ((bytes - m_window.top()) / m_window.height() * m_area.height());
  }
  /// The part that is in view.
  [[nodiscard]] QRectF boxOf(const QRectF& rect) const {
    return QRectF(QPointF(xOf(rect.left()), yOf(rect.bottom())), QPointF(xOf(rect.right()), yOf(rect.top()))) & m_area;
  }
  [[nodiscard]] QColor greyed(const QColor& color) const { return m_chart.isStale ? m_theme.faintText : color; }
  [[nodiscard]] QColor tintOf(BlockKind kind, double strength) const {
    return mixed(m_theme.surface, greyed(colorOf(kind, m_theme)), strength);
  }
  [[nodiscard]] QColor curveColor() const { return greyed(mixed(m_theme.text, m_theme.surface, 0.15)); }
  [[nodiscard]] bool showsLevel(double bytes) const { return bytes >= m_window.top() && bytes <= m_window.bottom(); }

  void paintHeading() const {
    using enum Plot::Key::Shape;
    std::vector<Plot::Key> keys;
    for (const BlockKind kind : m_chart.content->kinds)
      keys.push_back({Bar, tintOf(kind, 0.75), QString::fromUtf8(nameOf(kind))});
    keys.push_back({Line, curveColor(), "Alive"});
    keys.push_back({Dashes, m_theme.faintText, "Lower bound"});
    const QString arena = (m_map.device ? "Device arena " : "Arena ") + amountOfMemory(m_map.budgeted().arena());
    const double widthForAll = 230 + (80 * static_cast<double>(keys.size()));
    m_plot.paintHeading(
        m_surface, m_area.width() < widthForAll ? arena : arena + ", " + QString::fromStdString(describeWaste(m_map)),
        keys, m_theme);
  }

  /// The arena, so that the gaps in it show; and what a budget that is missed leaves out.
  void paintGround() const {
    const auto arena = static_cast<double>(m_map.budgeted().arena());
    const auto fill = [&](double from, double to, const QColor& color) {
      if (to > from) m_surface.box(boxOf({m_window.left(), from, m_window.width(), to - from}), 0, color, {});
    };
    fill(0, arena, mixed(m_theme.surface, m_theme.hover, 0.45));
    if (m_chart.budget > 0)
      fill(m_chart.content->levelOf(m_chart.budget), arena, mixed(m_theme.surface, budgetColor(), 0.1));
  }

  /// Returns those with room for a label.
  [[nodiscard]] std::vector<Tile> paintBlocks() const {
    constexpr double leastForLabel = 44;
    std::vector<Tile> roomy;
    constexpr int selectedLook = static_cast<int>(BlockKind::Scratch) + 1;
    Slivers slivers;
    auto selected = m_chart.selectedBlocks.begin();
    for (const auto& [place, shape] : std::views::enumerate(m_chart.content->shapes)) {
      const bool isSelected = selected != m_chart.selectedBlocks.end() && *selected == place;
      if (isSelected) ++selected;
      if (shape.rect.right() <= m_window.left() || shape.rect.left() >= m_window.right()) continue;
      const QRectF box = boxOf(shape.rect);
      if (box.isEmpty()) continue;
      if (Slivers::isOne(box)) {
        slivers.add(box, isSelected ? selectedLook : static_cast<int>(shape.kind));
        continue;
      }
      const Tile tile = paintBlock(static_cast<int>(place), box, isSelected);
      if (tile.box.width() >= leastForLabel && tile.box.height() >= lineHeight) roomy.push_back(tile);
    }
    std::array<QColor, selectedLook + 1> looks;
    for (int kind = 0; kind < selectedLook; ++kind) looks[kind] = tintOf(static_cast<BlockKind>(kind), 0.62);
    looks[selectedLook] = m_theme.accent;
    slivers.paint(m_surface, looks);
    return roomy;
  }

  [[nodiscard]] Tile paintBlock(int place, const QRectF& whole, bool isSelected) const {
    const QRectF box = whole.adjusted(0, 1, -1, 0);  // a gap parts it from its neighbours
    const bool isSmall = std::min(box.width(), box.height()) < 7;
    const double strength = (isSmall ? 0.52 : 0.42) + (place == m_chart.hoveredBlock ? 0.2 : 0);
    const QColor fill = isSelected ? m_theme.accent : tintOf(m_map.blocks[place].kind, strength);
    m_surface.box(box, isSmall ? 0 : 2, fill, {});
    return {place, box, fill, isSelected};
  }

  /// Room of this size in a block, as near the middle of its left edge as is clear of all that is `taken`.
  static std::optional<QRectF> roomIn(const QRectF& box, QSizeF size, std::span<const QRectF> taken) {
    if (size.width() > box.width() || size.height() > box.height()) return {};
    const double middle = box.center().y() - (size.height() / 2);
    for (const double left : {box.left(), box.right() - size.width()}) {
      for (const double top : {middle, box.bottom() - size.height(), box.top()}) {
        const QRectF room({left, top}, size);
        if (std::ranges::none_of(taken, [&](const QRectF& mark) { return mark.intersects(room); })) return room;
      }
    }
    return {};
  }

  /// The name and the size on two lines or on one, or else one of them: whatever no line would cross.
  void paintLabel(const Tile& tile, std::span<const QRectF> taken) const {
    constexpr double gap = 7;
    const MemoryMap::Block& block = m_map.blocks[tile.block];
    const double margin = std::min(2.0, (tile.box.height() - lineHeight) / 2);
    const QRectF box = tile.box.adjusted(5, margin, -5, -margin);
    std::vector<QRectF> near;
    std::ranges::copy_if(taken, std::back_inserter(near), [&](const QRectF& mark) { return mark.intersects(box); });
    const QString size = amountOfMemory(block.bytes);
    QString name = shortValueName(printable(block.name, longestName).remove('\''));
    constexpr int fewestLetters = 8;
    for (qsizetype kept = name.size() - 2; textWidth(name, TextStyle::Shape) > box.width(); --kept)
      name = kept < fewestLetters ? QString() : "…" + name.right(kept);

    const QColor ink = tile.isSelected ? m_theme.onAccent : m_chart.isStale ? m_theme.mutedText : m_theme.text;
    const auto write = [&](const QString& first, const QString& second, QPointF toSecond) {
      const double width =
          std::max(textWidth(first, TextStyle::Shape), toSecond.x() + textWidth(second, TextStyle::Shape));
      const std::optional<QRectF> room = roomIn(box, {width, lineHeight + toSecond.y()}, near);
      if (!room) return false;
      const QPointF at = room->topLeft() + QPointF(0, lineHeight / 2);
      if (!first.isEmpty()) m_surface.text(at, first, TextStyle::Shape, ink, Qt::AlignLeft);
      if (!second.isEmpty())
        m_surface.text(at + toSecond, second, TextStyle::Shape, mixed(ink, tile.fill, 0.3), Qt::AlignLeft);
      return true;
    };
    const bool isNamed =
        !name.isEmpty() && (write(name, size, {0, lineHeight}) ||
                            write(name, size, {textWidth(name, TextStyle::Shape) + gap, 0}) || write(name, {}, {}));
    if (!isNamed) write({}, size, {});
  }

  /// A bar on the axis, for each row of steps.
  void paintSelectedSteps() const {
    double painted = 0;
    for (const auto row : m_chart.selectedSteps | std::views::chunk_by([](int a, int b) { return b == a + 1; })) {
      const double left = std::max(xOf(row.front()), m_area.left());
      const double right = std::min(xOf(row.back() + 1), m_area.right());
      if (right <= std::max(left, painted)) continue;
      painted = std::max(right, left + 2);
      m_surface.box({left, m_area.bottom() + 1, painted - left, 4}, 0, m_theme.accent, {});
    }
  }

  /// The live bytes as boxes, since a long smoothed path is slow to paint. Where several steps share a column of
  /// pixels, the highest stands for them.
  [[nodiscard]] std::vector<QRectF> curve() const {
    const auto first = static_cast<int>(std::max(0.0, m_window.left()));
    const auto end = static_cast<int>(std::min(std::ceil(m_window.right()), static_cast<double>(m_map.steps.size())));
    const int stride = std::max(1, static_cast<int>(std::ceil(3 * m_window.width() / m_area.width())));
    std::vector<QPointF> points;
    for (int step = first - (first % stride); step < end; step += stride) {
      const auto some = std::span(m_map.steps).subspan(step, std::min(stride, end - step));
      const std::int64_t bytes = std::ranges::max(some, {}, &MemoryMap::Step::liveBytes).liveBytes;
      points.emplace_back(std::max(xOf(step), m_area.left()), m_plot.yOf(static_cast<double>(bytes)));
    }
    if (points.empty()) return {};
    points.emplace_back(std::min(xOf(end), m_area.right()), points.back().y());
    const std::vector<QPointF> stairs = stairsThrough(points);
    std::vector<QRectF> pieces;
    for (const auto& [from, to] : stairs | std::views::pairwise)
      pieces.push_back(QRectF(QPointF(from.toPoint()), QPointF(to.toPoint())).normalized().adjusted(0, 0, 1, 1));
    return pieces;
  }

  /// The levels and the pills, which are painted over the blocks too.
  [[nodiscard]] std::array<QRectF, 4> otherMarks() const {
    const auto level = [&](double bytes) { return QRectF(m_area.left(), yOf(bytes) - 1, m_area.width(), 2); };
    return {level(static_cast<double>(m_map.lowerBound)), peakPill(), m_chart.budgetHandle(),
            m_chart.budget > 0 ? level(m_chart.content->levelOf(m_chart.budget)) : QRectF()};
  }

  [[nodiscard]] QPointF peak() const {
    return {xOf(m_map.peakStep + 0.5), yOf(static_cast<double>(m_map.steps[m_map.peakStep].liveBytes))};
  }
  [[nodiscard]] QString peakTitle() const { return "Peak " + amountOfMemory(m_map.steps[m_map.peakStep].liveBytes); }
  /// Empty while the peak is out of view.
  [[nodiscard]] QRectF peakPill() const {
    if (m_map.steps.empty() || !m_area.contains(peak())) return {};
    QRectF pill = pillAt(peak() - QPointF(0, 15), peakTitle(), Qt::AlignHCenter);
    pill.moveLeft(std::max(m_area.left(), std::min(pill.left(), m_area.right() - pill.width())));
    return pill;
  }

  void paintPeak() const {
    if (!m_map.steps.empty() && showsLevel(static_cast<double>(m_map.lowerBound)))
      m_plot.paintLevel(m_surface, static_cast<double>(m_map.lowerBound), m_theme.faintText);
    const QRectF pill = peakPill();
    if (pill.isEmpty()) return;
    paintDot(m_surface, peak(), 4, curveColor(), {m_theme.surface});
    paintPill(m_surface, pill, peakTitle(), curveColor(), m_theme.surface);
  }

  [[nodiscard]] QColor budgetColor() const {
    if (m_chart.budget != m_map.budget || m_chart.budget == 0) return m_theme.accent;  // it is yet to be planned for
    return greyed(m_map.shortfall.empty() ? m_theme.good : m_theme.danger);
  }

  void paintBudget() const {
    const QRectF handle = m_chart.budgetHandle();
    if (handle.isEmpty()) return;
    const bool isSet = m_chart.budget > 0;
    const QColor color = isSet || m_chart.isBudgetHovered ? budgetColor() : m_theme.mutedText;
    if (isSet ? showsLevel(m_chart.content->levelOf(m_chart.budget)) : m_chart.isBudgetHovered) {
      const double thickness = m_chart.isBudgetHovered ? 3 : 2;
      m_surface.box({m_area.left(), handle.center().y() - (thickness / 2), m_area.width(), thickness}, 0, color, {});
    }
    isSet ? paintPill(m_surface, handle, budgetTitleOf(m_chart), color, m_theme.surface)
          : paintPill(m_surface, handle, budgetTitleOf(m_chart), m_theme.surface, color, {m_theme.outline});
  }

  const MemoryChart& m_chart;
  const MemoryMap& m_map;
  Surface& m_surface;
  const Theme& m_theme;
  Plot m_plot;
  QRectF m_area;
  QRectF m_window;
};

}  // namespace

MemoryShapes::MemoryShapes(std::shared_ptr<const MemoryMap> whole)
    : map(std::move(whole)), top(static_cast<double>(map->budgeted().arena())) {
  std::multimap<int, const MemoryMap::Block*> overwriting;  // by the step in which they do
  for (const MemoryMap::Block& block : map->blocks) {
    if (block.isInPlace) overwriting.emplace(block.firstStep, &block);
  }
  shapes.reserve(map->blocks.size());
  for (const MemoryMap::Block& block : map->blocks) {
    const auto [first, last] = overwriting.equal_range(block.lastStep);
    const bool isOverwritten = std::any_of(first, last, [&](const auto& entry) {
      const MemoryMap::Block& other = *entry.second;
      return &other != &block && other.offset < block.offset + block.bytes && block.offset < other.offset + other.bytes;
    });
    const double from = block.firstStep + (block.isInPlace ? 0.5 : 0);
    const double to = std::max(block.lastStep + (isOverwritten ? 0.5 : 1), from + 0.25);
    shapes.push_back(
        {{from, static_cast<double>(block.offset), to - from, static_cast<double>(block.bytes)}, block.kind});
    top = std::max(top, shapes.back().rect.bottom());
    if (!std::ranges::contains(kinds, block.kind)) kinds.push_back(block.kind);
  }
  std::ranges::sort(kinds);
}

double MemoryShapes::levelOf(std::int64_t budget) const { return static_cast<double>(budget) - budgetAt(0); }

double MemoryShapes::budgetAt(double level) const {
  return level + static_cast<double>(map->counted() - map->budgeted().arena());
}

QRectF MemoryShapes::bounds() const {
  constexpr double roomForLabels = 1.2;
  const double level = map->budget > 0 && levelOf(map->budget) <= 2 * top ? levelOf(map->budget) : 0;
  return {0, 0, std::max(1.0, static_cast<double>(map->steps.size())), std::max({top, level, 1.0}) * roomForLabels};
}

Plot MemoryChart::plot() const {
  return {size, Axis::ofBytes(window.top(), window.bottom(), std::max(2.0, size.height() / 36))};
}

QPointF MemoryChart::valueAt(QPointF point) const {
  const QRectF area = plot().area();
  return {window.left() + ((point.x() - area.left()) / area.width() * window.width()),
          window.top() + ((area.bottom() - point.y()) / area.height() * window.height())};
}

QPointF MemoryChart::pointOf(QPointF value) const {
  const QRectF area = plot().area();
  return {area.left() + ((value.x() - window.left()) / window.width() * area.width()),
          area.bottom() - ((value.y() - window.top()) / window.height() * area.height())};
}

int MemoryChart::blockAt(QPointF point) const {
  constexpr double reach = 2;
  const QRectF area = plot().area();
  if (!area.contains(point)) return none;
  const QPointF at = valueAt(point);
  const double stepWidth = area.width() / window.width();
  const double byteHeight = area.height() / window.height();
  int nearest = none;
  double least = reach;
  for (int place = 0; place < std::ssize(content->shapes) && least > 0; ++place) {
    const QRectF& rect = content->shapes[place].rect;
    const double across = std::max(rect.left() - at.x(), at.x() - rect.right()) * stepWidth;
    if (across >= least) continue;
    const double distance = std::max(across, std::max(rect.top() - at.y(), at.y() - rect.bottom()) * byteHeight);
    if (distance >= least) continue;
    least = distance;
    nearest = place;
  }
  return nearest;
}

int MemoryChart::stepAt(QPointF point) const {
  const QRectF area = plot().area();
  const double step = valueAt(point).x();
  const bool isOver = point.x() >= area.left() && point.x() < area.right() && point.y() >= area.top();
  return isOver && step < static_cast<double>(content->map->steps.size()) ? static_cast<int>(step) : none;
}

QRectF MemoryChart::budgetHandle() const {
  const QString title = budgetTitleOf(*this);
  if (title.isEmpty()) return {};
  const Plot whole = plot();
  const double y = budget > 0 ? whole.yOf(content->levelOf(budget)) : whole.area().top() + 2;
  // At the end that is further from the peak.
  const bool isLeft = 2 * content->map->peakStep > std::ssize(content->map->steps);
  return pillAt({isLeft ? whole.area().left() : whole.area().right(), std::round(y)}, title,
                isLeft ? Qt::AlignLeft : Qt::AlignRight);
}

bool MemoryChart::isOnBudget(QPointF point) const {
  constexpr double reach = 3;
  const QRectF handle = budgetHandle();
  if (handle.isEmpty()) return false;
  const bool isOnLine = budget > 0 && stepAt(point) != none && std::abs(point.y() - handle.center().y()) <= reach;
  return isOnLine || handle.adjusted(-reach, -reach, reach, reach).contains(point);
}

void MemoryChart::paint(Surface& surface, const Theme& theme) const { MemoryPainter(*this, surface, theme).paint(); }

QColor colorOf(BlockKind kind, const Theme& theme) {
  using enum Family;
  constexpr std::array hues{Convolution, Normalization, Matrix, Activation, Arithmetic, Data};
  return theme.colorOf(hues[std::to_underlying(kind)]);
}

Drawing memoryDrawing(const Plan& plan, const Theme& theme) {
  const auto content = std::make_shared<const MemoryShapes>(plan.memory);
  const MemoryChart chart{content, {1100, 420}, content->bounds(), plan.memory->budget};
  return {{QPointF(), chart.size}, theme.surface, [chart, theme](Surface& surface, double /*detail*/) {
            chart.paint(surface, theme);
          }};
}

}  // namespace fusescope
