// Statements, indices and memory. Expressions are in expressions.cpp.
#include "backends/vulkan/glsl/writer.h"

#include <algorithm>
#include <ranges>

#include "model/error.h"
#include "model/kernel/traversal.h"
#include "model/units.h"

namespace fusescope::vulkan {

using kernel::Index;

namespace {

/// Above the ids of any reduction.
constexpr int firstVariableId = 1 << 30;
/// Leaves room in an int for an operand's base.
constexpr std::int64_t largestIndex = 1 << 30;

}  // namespace

Writer::Writer(const Schedule& schedule, const Capabilities& device)
    : m_schedule(schedule), m_device(device), m_arithmetic(device, m_shader, m_library) {}

void Writer::line(std::string_view text) {
  m_shader.code.append(2 * (m_scopes.size() - 1), ' ').append(text).push_back('\n');
}

void Writer::open(std::string_view heading, std::int64_t turns) {
  line(heading.empty() ? "{" : formatted("{} {{", heading));
  m_scopes.push_back({.turns = std::min(m_scopes.back().turns * std::min(turns, largestIndex), largestIndex)});
  if (turns > 1) m_turns += m_scopes.back().turns + m_scopes[m_scopes.size() - 2].turns;
}

void Writer::close() {
  m_scopes.pop_back();
  line("}");
}

std::string Writer::let(std::string_view type, const std::string& text) {
  for (const Scope& scope : m_scopes) {
    if (const auto found = scope.names.find(text); found != scope.names.end()) return found->second;
  }
  const std::string name = formatted("v{}", m_names++);
  line(formatted("{} {} = {};", type, name, text));
  return m_scopes.back().names[text] = name;
}

std::string Writer::declare(ElementType type, const std::string& initial) {
  const std::string name = formatted("v{}", m_names++);
  line(formatted("{} {}{}{};", m_arithmetic.typeName(type), name, initial.empty() ? "" : " = ", initial));
  return name;
}

Index Writer::variable(const std::string& text, std::int64_t extent) {
  if (extent <= 1) return 0;
  m_variables.push_back(text.contains(' ') ? let("int", text) : text);
  return kernel::Variable{firstVariableId + static_cast<int>(m_variables.size()) - 1, extent};
}

// Rebuilding an expression leaves its constants as they are, so this one keeps its identity.
kernel::Expr Writer::given(const std::string& text, ElementType type) {
  const kernel::Expr& standIn = m_kept.emplace_back(kernel::constant(type, 1));
  m_scopes.back().values[standIn.identity()] = text;
  return standIn;
}

std::string Writer::checkedIndex(const Index::Term& term) {
  const std::string value = emit({*term.data}).front();
  const auto known = std::ranges::find(m_shader.operands, Operand::Kind::Fault, &Operand::kind);
  const int fault = known != m_shader.operands.end()
                        ? static_cast<int>(known - m_shader.operands.begin())
                        : addOperand({.kind = Operand::Kind::Fault, .isWritten = true, .byFours = true});
  m_library.define(formatted(R"(int checked(uvec2 index, uint size) {{
  if (index.y == 0u && index.x < size) return int(index.x);
  store{}x4(0, uvec4(1, size, index));
  return 0;
}})",
                             fault));
  return let("int", formatted("checked({}, {})", m_arithmetic.toBits(ElementType::Int64, value), term.size));
}

std::string Writer::textOf(const Index::Term& term) {
  if (term.data) return checkedIndex(term);
  if (!term.operand) return m_variables.at(term.variable - firstVariableId);
  // GLSL's remainder is undefined below zero, and unsigned division is the quicker one.
  const std::int64_t below = std::min<std::int64_t>(kernel::floorDiv(term.operand->range().first, term.size), 0);
  const std::string operand = textOf(*term.operand - Index(below * term.size));
  if (term.kind == Index::Term::Kind::Remainder)
    return let("int", formatted("int(uint({}) % {}u)", operand, term.size));
  return let("int",
             formatted("int(uint({}) / {}u){}", operand, term.size, below < 0 ? formatted(" - {}", -below) : ""));
}

std::string Writer::textOf(const Index& index) {
  const kernel::Interval range = index.range();
  requireCountable(std::max(-range.first, range.last));
  std::string text;
  const auto append = [&](std::int64_t factor, const std::string& name) {
    text += factor < 0 ? " - " : " + ";
    text += std::abs(factor) == 1 && !name.empty()
                ? name
                : formatted("{}{}{}", std::abs(factor), name.empty() ? "" : " * ", name);
  };
  for (const Index::Term& term : index.terms()) append(term.scale, textOf(term));
  if (index.constant() != 0 || text.empty()) append(index.constant(), "");
  return text.starts_with(" + ") ? text.substr(3) : "-" + text.substr(3);
}

int Writer::addOperand(const Operand& operand) {
  m_shader.operands.push_back(operand);
  return static_cast<int>(m_shader.operands.size()) - 1;
}

Writer::Access Writer::access(StageId stage, std::span<const kernel::Point> points, bool writes) {
  const Placement& place = m_schedule.placements[stage];
  const ElementType type = m_schedule.program.stages[stage].type;
  m_arithmetic.typeName(type);
  requireCountable(m_schedule.buffers[place.buffer].bytes / byteSize(type));
  Access result;
  for (const kernel::Point& point : points) result.addresses.push_back(offsetOf(point, place.strides) + place.offset);

  const auto isIt = [&](const Operand& known) { return known.stage == stage && known.isWritten == writes; };
  result.operand = static_cast<int>(std::ranges::find_if(m_shader.operands, isIt) - m_shader.operands.begin());
  if (result.operand == std::ssize(m_shader.operands)) {
    const std::int64_t base = kernel::floorDiv(result.addresses[0].constant(), 4) * 4;
    addOperand(
        {.stage = stage, .type = type, .base = std::abs(base) < largestIndex / 2 ? base : 0, .isWritten = writes});
  }
  Operand& operand = m_shader.operands[result.operand];
  for (Index& address : result.addresses) address = address - operand.base;

  const Index first = result.addresses[0];
  result.isFour =
      points.size() == 4 && byteSize(type) <= 4 && first % 4 == 0 &&
      std::ranges::all_of(std::views::iota(1, 4), [&](int lane) { return result.addresses[lane] == first + lane; });
  if (result.isFour) result.addresses = {first / 4};
  (result.isFour ? operand.byFours : operand.bySingles) = true;
  return result;
}

std::string Writer::elementOf(const Tile& tile, const kernel::Point& point) {
  return formatted("{}[{}]", tile.array, textOf(offsetOf(point, tile.strides) - offsetOf(tile.origin, tile.strides)));
}

Values Writer::emitLoad(const Lanes& lanes) {
  const ElementType type = lanes[0]->type;
  const std::string name = m_arithmetic.typeName(type);
  std::vector<kernel::Point> points;
  for (const kernel::Expr& load : lanes) points.push_back(load->indices);
  Values values;
  if (const auto tile = m_tiles.find(lanes[0]->stage); tile != m_tiles.end()) {
    for (const kernel::Point& point : points) values.push_back(let(name, elementOf(tile->second, point)));
    return values;
  }
  const auto [operand, addresses, isFour] = access(lanes[0]->stage, points, false);
  if (isFour) {
    const std::string four = let("uvec4", formatted("load{}x4({})", operand, textOf(addresses[0])));
    for (const char* part : {".x", ".y", ".z", ".w"})
      values.push_back(let(name, m_arithmetic.fromBits(type, four + part)));
    return values;
  }
  for (const Index& address : addresses)
    values.push_back(let(name, m_arithmetic.fromBits(type, formatted("load{}({})", operand, textOf(address)))));
  return values;
}

void Writer::store(StageId stage, std::span<const kernel::Point> points, const Values& values) {
  if (points.size() > 4) {
    store(stage, points.first(4), Values(values.begin(), values.begin() + 4));
    store(stage, points.subspan(4), Values(values.begin() + 4, values.end()));
    return;
  }
  if (const auto tile = m_tiles.find(stage); tile != m_tiles.end()) {
    for (const auto& [point, value] : std::views::zip(points, values))
      line(formatted("{} = {};", elementOf(tile->second, point), value));
    return;
  }
  const auto bitsOf = [&](const std::string& value) {
    return m_arithmetic.toBits(m_schedule.program.stages[stage].type, value);
  };
  const auto [operand, addresses, isFour] = access(stage, points, true);
  if (isFour) {
    line(formatted("store{}x4({}, uvec4({}));", operand, textOf(addresses[0]), joined(values, ", ", bitsOf)));
    return;
  }
  for (const auto& [address, value] : std::views::zip(addresses, values))
    line(formatted("store{}({}, {});", operand, textOf(address), bitsOf(value)));
}

void Writer::useSharedMemory(std::int64_t bytes) {
  m_sharedBytes += kernel::roundUp(bytes, 16);
  if (m_sharedBytes > m_device.sharedBytes) {
    throw Unsupported(formatted("its tiles need more than the device's {} of shared memory",
                                formatBytes(static_cast<double>(m_device.sharedBytes))));
  }
}

Shader Writer::finish() {
  if (m_turns > m_device.loopTurns)
    throw Unsupported(formatted("the driver ends a thread's loops after {}", counted(m_device.loopTurns, "turn")));
  if (m_shader.workgroups > largestIndex / m_shader.constants[0]) throw Unsupported("it has too many threads to count");
  m_shader.code = m_library.text() + m_shader.code;
  return std::move(m_shader);
}

void requireCountable(std::int64_t count) {
  if (count > largestIndex) throw Unsupported("its indices do not fit in 32 bits");
}

kernel::Expr boundTo(const kernel::Expr& expr, std::span<const kernel::Variable> variables,
                     const kernel::Point& indices) {
  return substitute(expr, [&](kernel::Variable variable) {
    const auto found = std::ranges::find(variables, variable.id, &kernel::Variable::id);
    return found == variables.end() ? Index(variable) : indices[found - variables.begin()];
  });
}

Shader generateShader(const Schedule& schedule, const Kernel& kernel, const Capabilities& device) {
  Writer writer(schedule, device);
  if (const auto* work = std::get_if<Contraction>(&kernel.work)) {
    writeContraction(writer, *work, kernel.writes[0]);
  } else {
    writeLoopNest(writer, std::get<LoopNest>(kernel.work), kernel.isPatched);
  }
  return writer.finish();
}

}  // namespace fusescope::vulkan
