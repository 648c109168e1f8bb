#include <algorithm>
#include <functional>
#include <ranges>
#include <set>

#include "backends/cpu/codegen/turning.h"
#include "model/kernel/traversal.h"

namespace fusescope::cpu {
namespace {

using llvm::Value;

/// A vector loop is written out for each length that it has in some tile, up to this many.
constexpr std::size_t mostLengths = 3;
/// With fewer, a scatter is as quick as transposing.
constexpr std::int64_t fewestLanesToTurn = 4;

/// The loops of one member of a nest, over its share of the task's tile.
class MemberLoops {
 public:
  MemberLoops(Emitter& emitter, const LoopNest& nest, std::size_t place)
      : m_emitter(emitter),
        m_function(emitter.function()),
        m_ir(m_function.ir()),
        m_nest(nest),
        m_place(place),
        m_member(nest.members[place]),
        m_point(kernel::axesOf(emitter.schedule().program.stages[m_member.stage].extents)) {
    for (std::size_t axis = 0; axis < m_point.size(); ++axis) {
      m_firsts.push_back(lookUp(forEachTask(axis, [](kernel::Interval span) { return span.first; })));
      m_counts.push_back(lookUp(forEachTask(axis, [](kernel::Interval span) { return span.size(); })));
    }
  }

  void emit() {
    if (m_place + 1 < m_nest.members.size()) makeTile();
    std::vector<int> axes = m_member.order;
    std::erase(axes, m_member.vectorAxis);
    std::erase(axes, m_member.sweepAxis);
    m_lineAxis = axisToTurnTo();
    std::erase(axes, m_lineAxis);
    Scope scope;
    emitLoops(axes, scope);
  }

 private:
  template <class Measure>
  [[nodiscard]] Extents forEachTask(std::size_t axis, Measure measure) const {
    Extents values;
    for (const std::vector<Box>& boxes : m_nest.regions) values.push_back(measure(boxes[m_place][axis]));
    return values;
  }

  /// This task's value: a constant if they all agree, or else read from a table.
  Value* lookUp(const Extents& values) {
    if (std::ranges::count(values, values[0]) == std::ssize(values)) return m_function.integer(values[0]);
    llvm::Constant* data = llvm::ConstantDataArray::get(m_ir.getContext(), values);
    auto* table = new llvm::GlobalVariable(m_function.module(), data->getType(), true,  // the module owns it
                                           llvm::GlobalValue::PrivateLinkage, data, "tiles");
    return m_ir.CreateLoad(m_ir.getInt64Ty(), m_ir.CreateGEP(m_ir.getInt64Ty(), table, m_function.task()));
  }

  /// Places the tile in scratch memory, with its pointer moved back so that it takes the whole stage's indices.
  void makeTile() {
    const std::int64_t elementBytes = byteSize(m_member.body->type);
    Emitter::Storage storage{
        .memory = m_function.scratch(m_member.scratchOffset, elementBytes * elementCount(m_member.tile)),
        .strides = denseStrides(m_member.tile, m_member.order)};
    for (const auto& [first, stride] : std::views::zip(m_firsts, storage.strides)) {
      storage.memory.data =
          m_ir.CreatePtrAdd(storage.memory.data, m_ir.CreateMul(first, m_function.integer(-stride * elementBytes)));
    }
    m_emitter.setStorage(m_member.stage, std::move(storage));
  }

  /// The axis along which the member lies in memory, if its vectors run along another and both are long enough.
  [[nodiscard]] int axisToTurnTo() {
    if (m_member.vectorAxis == none || m_member.sweepAxis != none || m_member.body->type == ElementType::Bool)
      return none;
    const Extents& strides = m_emitter.storageOf(m_member.stage, m_point).strides;
    if (strides[m_member.vectorAxis] == 1 || m_member.tile[m_member.vectorAxis] < fewestLanesToTurn) return none;
    const auto line = std::ranges::find_if(
        m_member.order, [&](int axis) { return strides[axis] == 1 && m_member.tile[axis] >= m_emitter.vectorLanes(); });
    return line == m_member.order.end() ? none : *line;
  }

  /// Squares as far as they go along the lines, and then the rest a step at a time.
  void emitTurned(const Scope& scope) {
    const std::int64_t side = m_emitter.vectorLanes();
    Value* first = m_firsts[m_lineAxis];
    Value* rest = m_ir.CreateNSWAdd(first, m_ir.CreateAnd(m_counts[m_lineAxis], m_function.integer(-side)));
    emitVectors(scope, [&](Scope& lanes) {
      Value* squaresEnd = lanes.lanes > 1 ? rest : first;
      if (lanes.lanes > 1)
        m_function.loop(first, rest, side,
                        [&](Value* step) { emitTurnedSquare(m_emitter, m_member, m_lineAxis, step, lanes); });
      m_function.loop(squaresEnd, m_ir.CreateNSWAdd(first, m_counts[m_lineAxis]), 1, [&](Value* step) {
        Scope element = lanes.with(m_lineAxis, step);
        emitElement(element);
      });
    });
  }

  void emitLoops(std::span<const int> axes, Scope& scope) {
    if (!axes.empty()) {
      loopAlong(axes.front(), scope, [&](Scope& inner) { emitLoops(axes.subspan(1), inner); });
    } else if (m_lineAxis != none) {
      emitTurned(scope);
    } else if (m_member.vectorAxis == none) {
      emitElement(scope);
    } else if (m_member.sweepAxis == none) {
      emitVectors(scope, [&](Scope& lanes) { emitElement(lanes); });
    } else {
      emitSweep(m_emitter, m_member, scope, std::bind_front(&MemberLoops::emitVectors, this));
    }
  }

  void loopAlong(int axis, const Scope& scope, const std::function<void(Scope&)>& body) {
    m_function.loop(m_function.integer(0), m_counts[axis], 1, [&](Value* step) {
      Scope inner = scope.with(axis, m_ir.CreateNSWAdd(m_firsts[axis], step));
      body(inner);
    });
  }

  /// A sweep and a square have several vectors each. Other loops take several too, so that their operations overlap.
  [[nodiscard]] std::int64_t widthFor(std::int64_t length) const {
    if (m_member.sweepAxis != none || m_lineAxis != none) return m_emitter.vectorLanes();
    return contains(m_member.body, kernel::Op::Reduce) ? m_emitter.widthForSums(length) : 2 * m_emitter.vectorLanes();
  }

  void emitVectors(const Scope& scope, const std::function<void(Scope&)>& element) {
    const int axis = m_member.vectorAxis;
    const std::set<std::int64_t> lengths(std::from_range,
                                         forEachTask(axis, [](kernel::Interval span) { return span.size(); }));
    if (lengths.size() > mostLengths) {
      loopAlong(axis, scope, element);
      return;
    }
    for (const std::int64_t length : lengths) {
      if (length == 0) continue;
      m_function.when(m_ir.CreateICmpEQ(m_counts[axis], m_function.integer(length)),
                      [&] { m_emitter.vectorLoop(axis, m_firsts[axis], length, widthFor(length), scope, element); });
    }
  }

  void emitElement(Scope& scope) {
    m_emitter.store(m_member.stage, m_point, m_emitter.emit(m_member.body, scope), scope);
  }

  Emitter& m_emitter;
  KernelFunction& m_function;
  llvm::IRBuilder<>& m_ir;
  const LoopNest& m_nest;
  std::size_t m_place;
  const LoopNest::Member& m_member;
  kernel::Point m_point;
  std::vector<Value*> m_firsts;
  std::vector<Value*> m_counts;
  int m_lineAxis = none;
};

}  // namespace

void emitLoopNest(Emitter& emitter, const LoopNest& nest) {
  for (std::size_t place = 0; place < nest.members.size(); ++place) MemberLoops(emitter, nest, place).emit();
}

}  // namespace fusescope::cpu
