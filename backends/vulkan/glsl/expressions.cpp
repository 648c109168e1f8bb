#include <algorithm>
#include <ranges>

#include "backends/vulkan/glsl/writer.h"
#include "model/error.h"
#include "model/kernel/narrow_totals.h"
#include "optimizer/gpu/placement.h"

namespace fusescope::vulkan {

using kernel::Expr;
using kernel::Index;
using kernel::Op;

namespace {

/// Windows of up to 5×5 are unrolled.
constexpr std::int64_t mostUnrolledTurns = 25;
/// Of a window's row, whose taps are written out so that neighbouring points share their loads.
constexpr std::int64_t mostSharedTaps = 7;

/// Whether two lanes can be written together. They differ where simplifying has dropped a guard from one.
bool areAlike(const Expr& a, const Expr& b) {
  if (a->op != b->op || a->type != b->type || a->stage != b->stage) return false;
  if (a->op == Op::Guard) return a->indices == b->indices && a->bounds == b->bounds;
  return a->variables == b->variables && a->combine == b->combine;
}

Lanes operandsOf(const Lanes& lanes, std::size_t place) {
  Lanes operands;
  for (const Expr& lane : lanes) operands.push_back(lane->operands[place]);
  return operands;
}

bool isPlainLoad(const Expr& expr) {
  return expr->op == Op::Load && std::ranges::none_of(expr->indices, &Index::readsData);
}

bool isSmallInteger(const Expr& expr) {
  if (expr->type != ElementType::Int64) return false;
  return expr->op == Op::Position ||
         (expr->op == Op::Constant && expr->integer > INT32_MIN && expr->integer <= INT32_MAX);
}

}  // namespace

const std::string* Writer::known(const Expr& expr) const {
  for (const Scope& scope : m_scopes) {
    if (const auto found = scope.values.find(expr.identity()); found != scope.values.end()) return &found->second;
  }
  return nullptr;
}

Values Writer::emit(const Lanes& lanes) {
  const bool alike = std::ranges::all_of(lanes, [&](const Expr& lane) { return areAlike(lane, lanes[0]); });
  Values values;
  if (std::ranges::all_of(lanes, [&](const Expr& lane) { return known(lane) != nullptr; })) {
    for (const Expr& lane : lanes) values.push_back(*known(lane));
  } else if (lanes.size() > 4 && (!alike || lanes[0]->op == Op::Load || lanes[0]->op == Op::Guard)) {
    for (const auto& four : lanes | std::views::chunk(4)) values.append_range(emit(Lanes(std::from_range, four)));
  } else if (alike) {
    values = emitAlike(lanes);
    if (lanes[0]->op == Op::Constant) return values;
    for (const auto& [lane, value] : std::views::zip(lanes, values)) m_scopes.back().values[lane.identity()] = value;
    m_kept.append_range(lanes);
  } else {
    for (const Expr& lane : lanes) values.append_range(emit({lane}));
  }
  return values;
}

Values Writer::emitAlike(const Lanes& lanes) {
  Values values;
  switch (lanes[0]->op) {
    case Op::Constant:
      for (const Expr& lane : lanes) values.push_back(known(lane) ? *known(lane) : m_arithmetic.constant(lane));
      return values;
    case Op::Position:
      for (const Expr& lane : lanes)
        values.push_back(
            m_arithmetic.cast(ElementType::Int32, lane->type, formatted("({})", textOf(lane->indices[0]))));
      return values;
    case Op::Load: return emitLoad(lanes);
    case Op::Guard: return emitGuard(lanes);
    case Op::Reduce: return emitReduce(lanes);
    default: return emitOperation(lanes);
  }
}

Values Writer::emitOperation(const Lanes& lanes) {
  const Expr::Node& node = *lanes[0];
  // Positions are converted and compared in 32 bits, which every device has.
  const bool staysSmall =
      (node.op == Op::Cast || node.op >= Op::Equal) &&
      std::ranges::all_of(lanes, [](const Expr& lane) { return std::ranges::all_of(lane->operands, isSmallInteger); });
  const ElementType from = staysSmall ? ElementType::Int32 : node.operands[0]->type;
  std::vector<Values> operands(node.operands.size());
  for (auto&& [place, values] : std::views::enumerate(operands)) {
    if (!staysSmall) values = emit(operandsOf(lanes, place));
    for (const Expr& small : staysSmall ? operandsOf(lanes, place) : Lanes())
      values.push_back(
          formatted("({})", textOf(small->op == Op::Position ? small->indices[0] : Index(small->integer))));
  }
  const auto textAt = [&](std::size_t lane) {
    const std::string& a = operands[0][lane];
    switch (node.op) {
      case Op::Cast: return m_arithmetic.cast(from, node.type, a);
      case Op::Bitcast: return m_arithmetic.fromBits(node.type, m_arithmetic.toBits(from, a));
      case Op::Select: return formatted("{} ? {} : {}", a, operands[1][lane], operands[2][lane]);
      default: return m_arithmetic.apply(node.op, from, a, operands.size() > 1 ? operands[1][lane] : "");
    }
  };
  Values values;
  for (std::size_t lane = 0; lane < lanes.size(); ++lane)
    values.push_back(let(m_arithmetic.typeName(node.type), textAt(lane)));
  return values;
}

Values Writer::emitGuard(const Lanes& lanes) {
  const std::string inside =
      joined(std::views::zip(lanes[0]->indices, lanes[0]->bounds), " && ", [&](const auto& test) {
        return formatted("uint({}) < {}u", textOf(std::get<0>(test)),
                         std::min<std::int64_t>(std::get<1>(test), INT32_MAX));
      });
  const Lanes outside = operandsOf(lanes, 1);
  const bool isPadding =
      std::ranges::all_of(outside, [&](const Expr& lane) { return lane->op == Op::Constant && !known(lane); });
  // Neighbouring windows ask for the same padded loads.
  const std::string key =
      isPadding && std::ranges::all_of(operandsOf(lanes, 0), isPlainLoad)
          ? joined(lanes, " ",
                   [&](const Expr& lane) { return toString(lane) + m_arithmetic.constant(lane->operands[1]); })
          : "";
  if (const auto done = m_scopes.back().padded.find(key); done != m_scopes.back().padded.end()) return done->second;
  Values results;
  for (const Expr& lane : outside) results.push_back(declare(lane->type, isPadding ? m_arithmetic.constant(lane) : ""));
  const int team = std::exchange(m_team, 1);  // threads may part here, so they cannot wait for each other
  const auto branch = [&](std::string_view heading, const Lanes& side) {
    open(heading);
    for (const auto& [result, value] : std::views::zip(results, emit(side))) line(formatted("{} = {};", result, value));
    close();
  };
  branch(formatted("if ({})", inside), operandsOf(lanes, 0));
  if (!isPadding) branch("else", outside);
  m_team = team;
  if (!key.empty()) m_scopes.back().padded[key] = results;
  return results;
}

kernel::Point Writer::openLoops(const std::vector<kernel::Variable>& variables, bool isShared) {
  Extents extents;
  for (const kernel::Variable each : variables) extents.push_back(each.extent);
  const std::int64_t turns = elementCount(extents);
  requireCountable(turns);
  if (isShared) {
    const std::string name = formatted("r{}", m_names++);
    open(formatted("for (int {0} = THREAD % {1}; {0} < {2}; {0} += {1})", name, m_team, turns),
         kernel::ceilDiv(turns, m_team));
    return unflatten(variable(name, turns), extents);
  }
  kernel::Point counters;
  for (const std::int64_t extent : extents) {
    const std::string name = formatted("r{}", m_names++);
    open(formatted("{0}for (int {1} = 0; {1} < {2}; ++{1})", turns <= mostUnrolledTurns ? "[[unroll]] " : "", name,
                   extent),
         extent);
    counters.push_back(variable(name, extent));
  }
  return counters;
}

// Neighbours within a subgroup swap their parts, and subgroups meet in shared memory.
std::string Writer::acrossTeam(Op combine, ElementType type, const std::string& value) {
  const std::string name = m_arithmetic.typeName(type);
  const std::string both = m_arithmetic.apply(combine, type, "x", "other");
  const std::size_t before = m_library.text().size();
  m_library.define(formatted("shared {0} {0}Parts[{1}];", name, gpu::leastWorkgroupThreads));
  if (m_library.text().size() > before) useSharedMemory(byteSize(type, gpu::leastWorkgroupThreads));
  const std::string shuffles = formatted(R"(
  for (; done < min(team, int(gl_SubgroupSize)); done *= 2) {{
    {} other = subgroupShuffleXor(x, done);
    x = {};
  }})",
                                         name, both);
  m_library.define(formatted(R"({0} {1}Across({0} x, int team) {{
  int done = 1;{2}
  if (done == team) return x;
  barrier();
  {0}Parts[THREAD] = x;
  barrier();
  x = {0}Parts[THREAD / team * team];
  for (int part = done; part < team; part += done) {{
    {0} other = {0}Parts[THREAD / team * team + part];
    x = {3};
  }}
  return x;
}})",
                             name, nameOf(combine), m_device.shuffles ? shuffles : "", both));
  if (m_device.shuffles) m_shader.extensions.insert("GL_KHR_shader_subgroup_shuffle");
  m_shader.needsFullSubgroups = m_device.shuffles;
  m_turns += m_scopes.back().turns * m_team;
  return formatted("{}Across({}, {})", nameOf(combine), value, m_team);
}

Values Writer::emitReduce(const Lanes& lanes) {
  const Expr::Node& node = *lanes[0];
  const ElementType type = roundsEachTotal(node) ? node.type : Arithmetic::holderOf(node.type);
  const bool isEmpty = std::ranges::contains(node.variables, 0, &kernel::Variable::extent);
  const bool isShared = m_team > 1 && byteSize(type) == 4 && !isEmpty;
  Values totals(lanes.size());
  for (std::string& total : totals) total = declare(type, m_arithmetic.constant(identityOf(node.combine, node.type)));
  if (isEmpty) return totals;

  const std::size_t depth = m_scopes.size();
  const bool sharesTaps = lanes.size() > 4 && node.variables.back().extent <= mostSharedTaps;
  kernel::Point counters = openLoops({node.variables.begin(), node.variables.end() - (sharesTaps ? 1 : 0)}, isShared);
  const int team = std::exchange(m_team, 1);
  counters.resize(node.variables.size());
  for (std::int64_t tap = 0; tap < (sharesTaps ? node.variables.back().extent : 1); ++tap) {
    if (sharesTaps) counters.back() = tap;
    Lanes parts;
    for (const Expr& lane : lanes) parts.push_back(boundTo(lane->operands[0], node.variables, counters));
    for (const auto& [total, part] : std::views::zip(totals, emit(parts)))
      line(formatted("{} = {};", total, m_arithmetic.apply(node.combine, type, total, part)));
  }
  while (m_scopes.size() > depth) close();
  m_team = team;

  for (const std::string& total : totals) {
    const std::string whole =
        m_arithmetic.narrowed(node.type, isShared ? acrossTeam(node.combine, type, total) : total);
    if (whole != total) line(formatted("{} = {};", total, whole));
  }
  return totals;
}

}  // namespace fusescope::vulkan
