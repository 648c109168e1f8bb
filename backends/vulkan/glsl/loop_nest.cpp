// A nest of one member gives each thread an element, or four neighbours. If it slides a window, as depthwise
// convolution and pooling do, a thread takes several such windows, which share their loads. In a longer nest a
// workgroup takes a tile through all the members, and those before the last lie in shared memory. Where elements are
// few and their reductions long, a team of threads shares each.
#include <algorithm>
#include <bit>
#include <ranges>

#include "backends/vulkan/glsl/writer.h"
#include "model/error.h"
#include "model/kernel/traversal.h"
#include "optimizer/gpu/placement.h"

namespace fusescope::vulkan {
namespace {

using kernel::ceilDiv;
using kernel::Index;

constexpr int threads = gpu::leastWorkgroupThreads;

/// Where a workgroup's share of a member lies along an axis.
struct Stretch {
  std::int64_t most = 1;  ///< elements
  std::string first = "0";
  std::string last;  ///< empty if there are always `most`
  int width = 1;     ///< the elements that a thread takes
};

/// Whether a reduction reads, for the next point along the axis, some of what it read for this one.
bool slidesAlong(const kernel::Expr& body, int axis) {
  bool slides = false;
  forEachNode(body, [&](const kernel::Expr& node) {
    if (node->op != kernel::Op::Reduce || node->variables.empty()) return;
    const kernel::Variable tap = node->variables.back();
    for (const kernel::Expr& load : loadsOf(node)) {
      slides = slides || std::ranges::any_of(load->indices, [&](const Index& index) {
                 const std::int64_t step = index.strideOf(axis).value_or(0);
                 return index.strideOf(tap.id) == 1 && step > 0 && step < tap.extent;
               });
    }
  });
  return slides;
}

/// `wanted` is how many threads should have work.
int teamFor(const LoopNest::Member& member, std::int64_t items, std::int64_t wanted) {
  constexpr std::int64_t fewestTurns = 4;
  constexpr std::int64_t mostTurns = 4096;
  constexpr std::int64_t longRun = 32;
  std::int64_t longest = 0;
  forEachNode(member.body, [&](const kernel::Expr& node) {
    std::int64_t turns = 1;
    for (const kernel::Variable variable : node->variables) turns *= variable.extent;
    if (node->op == kernel::Op::Reduce && byteSize(Arithmetic::holderOf(node->type)) == 4)
      longest = std::max(longest, turns);
  });
  if (longest < longRun) return 1;
  // With no vector axis, the reduction runs along memory, and neighbouring threads should too.
  const std::int64_t team =
      std::max({wanted / items, longest / mostTurns, member.vectorAxis == none && wanted > threads ? longRun : 1});
  return static_cast<int>(
      std::bit_floor<std::uint64_t>(std::min<std::int64_t>({team, longest / fewestTurns, threads})));
}

class NestWriter {
 public:
  NestWriter(Writer& writer, const LoopNest& nest) : m_writer(writer), m_nest(nest) {}

  void writeAlone() {
    const LoopNest::Member& member = m_nest.members[0];
    std::vector<Stretch> stretches;
    for (const auto& [axis, extent] : std::views::enumerate(extentsOf(member)))
      stretches.push_back({.most = extent, .width = axis == member.vectorAxis && extent % 4 == 0 ? 4 : 1});
    const int team = teamFor(member, itemCount(stretches), gpu::busyThreads);
    if (team == 1) widenAlongWindows(member, stretches);
    const std::int64_t items = itemCount(stretches);
    start(ceilDiv(items * team, threads));
    m_writer.line(formatted("int item = GROUP * {} + THREAD / {};", threads / team, team));
    writeItem(member, stretches, team);
    m_writer.close();
  }

  void writeTiled() {
    for (const auto& [place, member] :
         std::views::enumerate(m_nest.members) | std::views::take(m_nest.members.size() - 1)) {
      const std::int64_t size = std::max<std::int64_t>(elementCount(member.tile), 1);
      m_writer.useSharedMemory(size * std::max<std::int64_t>(byteSize(member.body->type), 4));
      m_writer.line(formatted("shared {} tile{}[{}];", m_writer.arithmetic().typeName(member.body->type), place, size));
    }
    start(std::ssize(m_nest.regions));
    for (std::size_t place = 0; place < m_nest.members.size(); ++place) writeMember(place);
    m_writer.close();
  }

 private:
  [[nodiscard]] const Extents& extentsOf(const LoopNest::Member& member) const {
    return m_writer.schedule().program.stages[member.stage].extents;
  }

  static std::int64_t itemCount(const std::vector<Stretch>& stretches) {
    std::int64_t count = 1;
    for (const Stretch& stretch : stretches) count *= stretch.most / stretch.width;
    return count;
  }

  /// As far as that leaves work for every thread of the device.
  static void widenAlongWindows(const LoopNest::Member& member, std::vector<Stretch>& stretches) {
    if (!std::ranges::contains(stretches, 4, &Stretch::width)) return;
    for (const int axis : member.order) {
      if (axis == member.vectorAxis || !slidesAlong(member.body, axis)) continue;
      Stretch& stretch = stretches[axis];
      while (stretch.width < 4 && stretch.most % (2L * stretch.width) == 0 &&
             itemCount(stretches) >= 2 * gpu::busyThreads)
        stretch.width *= 2;
      return;
    }
  }

  void start(std::int64_t workgroups) {
    m_writer.shader().constants = {threads};
    m_writer.shader().workgroups = workgroups;
    m_writer.open("void main()");
    m_writer.line(formatted("if (GROUP >= {}) return;", workgroups));
  }

  /// A number for each workgroup: a literal, a multiple of the workgroup's own, or else from the table.
  std::string perWorkgroup(const Extents& numbers) {
    const std::int64_t step = numbers.size() > 1 ? numbers[1] - numbers[0] : 0;
    if (std::ranges::all_of(numbers | std::views::pairwise,
                            [&](const auto& two) { return std::get<1>(two) - std::get<0>(two) == step; }))
      return step == 0 ? std::to_string(numbers[0])
                       : m_writer.let("int", formatted("{} + {} * GROUP", numbers[0], step));
    std::vector<std::int32_t>& table = m_writer.shader().table;
    if (table.empty()) m_table = m_writer.addOperand({.kind = Operand::Kind::Table, .bySingles = true});
    const auto [column, isNew] = m_columns.try_emplace(numbers, table.size());
    if (isNew) table.append_range(numbers);
    return m_writer.let("int", formatted("int(load{}({} + GROUP))", m_table, column->second));
  }

  Stretch stretchOf(std::size_t place, std::size_t axis) {
    const LoopNest::Member& member = m_nest.members[place];
    Stretch stretch{.most = member.tile[axis]};
    bool inFours = std::cmp_equal(axis, member.vectorAxis) && extentsOf(member)[axis] % 4 == 0;
    Extents firsts;
    Extents lasts;
    bool isAlwaysFull = true;
    for (const std::vector<Box>& boxes : m_nest.regions) {
      const kernel::Interval interval = boxes[place][axis];
      firsts.push_back(interval.first);
      lasts.push_back(interval.last);
      isAlwaysFull = isAlwaysFull && interval.size() == stretch.most;
      inFours = inFours && interval.first % 4 == 0 && interval.size() % 4 == 0;
    }
    stretch.width = inFours ? 4 : 1;
    stretch.first = perWorkgroup(firsts);
    if (!isAlwaysFull) stretch.last = perWorkgroup(lasts);
    return stretch;
  }

  void writeMember(std::size_t place) {
    const LoopNest::Member& member = m_nest.members[place];
    std::vector<Stretch> stretches;
    Writer::Tile tile{.array = formatted("tile{}", place), .strides = denseStrides(member.tile, member.order)};
    std::string hasWork = "true";
    for (std::size_t axis = 0; axis < member.tile.size(); ++axis) {
      const Stretch& stretch = stretches.emplace_back(stretchOf(place, axis));
      tile.origin.push_back(stretch.first == "0" ? Index() : m_writer.variable(stretch.first, extentsOf(member)[axis]));
      if (!stretch.last.empty()) hasWork += formatted(" && {} <= {}", stretch.first, stretch.last);
    }
    const bool isLast = place + 1 == m_nest.members.size();
    if (!isLast) m_writer.addTile(member.stage, std::move(tile));
    const std::int64_t items = itemCount(stretches);
    if (items == 0) return;
    const int team = teamFor(member, items, threads);
    m_writer.open(formatted("for (int done = 0; done < {} && {}; done += {})", items, hasWork, threads / team),
                  ceilDiv(items * team, threads));
    m_writer.line(formatted("int item = done + THREAD / {};", team));
    writeItem(member, stretches, team);
    m_writer.close();
    if (!isLast) m_writer.line("barrier();");
  }

  /// Those that a thread takes, in the order of memory.
  static std::vector<kernel::Point> pointsFrom(const kernel::Point& first, const LoopNest::Member& member,
                                               const std::vector<Stretch>& stretches) {
    std::vector<kernel::Point> points{first};
    for (const int axis : member.order) {
      for (const kernel::Point& start : std::exchange(points, {})) {
        for (int step = 0; step < stretches[axis].width; ++step) points.emplace_back(start)[axis] = start[axis] + step;
      }
    }
    return points;
  }

  /// A thread with no element of its own computes the last one again, since its team may have to meet with the others.
  void writeItem(const LoopNest::Member& member, const std::vector<Stretch>& stretches, int team) {
    const std::int64_t items = itemCount(stretches);
    const Index item = m_writer.variable(formatted("min(item, {})", items - 1), items);
    std::string isOwn = formatted("item < {}", items);
    if (team > 1) isOwn += formatted(" && THREAD % {} == 0", team);
    kernel::Point point(stretches.size());
    std::int64_t stride = 1;
    for (const int axis : member.order | std::views::reverse) {
      const Stretch& stretch = stretches[axis];
      const int width = stretch.width;
      Index position = item / stride % (stretch.most / width);
      stride *= stretch.most / width;
      if (stretch.first != "0" || !stretch.last.empty()) {
        const std::string unit = width > 1 ? formatted(" / {}", width) : "";
        std::string text = formatted("{}{} + {}", stretch.first, unit, m_writer.textOf(position));
        if (!stretch.last.empty()) {
          isOwn += formatted(" && {} <= {}{}", text, stretch.last, unit);
          text = formatted("min({}, {}{})", text, stretch.last, unit);
        }
        position = m_writer.variable(text, extentsOf(member)[axis] / width);
      }
      point[axis] = position * width;
    }

    const std::vector<kernel::Point> points = pointsFrom(point, member, stretches);
    Lanes lanes;
    for (const kernel::Point& each : points) lanes.push_back(at(member.body, each));
    m_writer.setTeam(team);
    const Values values = team > 1 ? m_writer.emit(lanes) : Values();
    m_writer.open(formatted("if ({})", isOwn));
    m_writer.store(member.stage, points, team > 1 ? values : m_writer.emit(lanes));
    m_writer.close();
  }

  Writer& m_writer;
  const LoopNest& m_nest;
  int m_table = 0;                           ///< its operand
  std::map<Extents, std::size_t> m_columns;  ///< where each list of numbers starts in the table
};

}  // namespace

void writeLoopNest(Writer& writer, const LoopNest& nest, bool keepsTiles) {
  if (nest.members.size() == 1 && !keepsTiles) {
    NestWriter(writer, nest).writeAlone();
  } else {
    NestWriter(writer, nest).writeTiled();
  }
}

}  // namespace fusescope::vulkan
