// Generates the three functions through which a template of products.h reads its operands and finishes its sums.
// That makes a convolution an implicit GEMM, and fuses the work before and after it.
#include <algorithm>
#include <ranges>

#include "backends/vulkan/glsl/products.h"
#include "backends/vulkan/glsl/template_choice.h"
#include "backends/vulkan/glsl/writer.h"
#include "model/error.h"
#include "model/kernel/traversal.h"

namespace fusescope::vulkan {
namespace {

using kernel::ceilDiv;
using kernel::Expr;
using kernel::Index;
using kernel::Op;
using kernel::Point;

class ContractionWriter {
 public:
  ContractionWriter(Writer& writer, const Contraction& work)
      : m_writer(writer), m_work(work), m_choice(chooseTemplate(work, writer.device())) {
    m_variables = {work.batch, work.row, work.column};
    m_variables.append_range(work.depth);
    for (const kernel::Variable variable : work.depth) m_depth.push_back(variable.extent);
  }

  void write(StageId result) {
    requireCountable(std::max({m_work.depthSize(), m_work.row.extent, m_work.column.extent}));
    writeSizes();
    writeLeft();
    if (m_work.packedAhead) {
      writePanels();
    } else {
      writeRight();
    }
    writeFinish(result);
    if (m_isInteger) m_writer.line("#define vec4 ivec4\n#define fma(a, b, c) (a * b + c)");
    m_writer.line(products::common);
    writeTemplate();
    m_writer.useSharedMemory(m_choice.sharedBytes);
    m_writer.addTurns(m_choice.turns);
    m_writer.shader().workgroups = m_work.batch.extent * m_work.rowBlocks() * m_work.panels();
  }

 private:
  void specialize(std::string_view name, int value) {
    std::vector<std::int32_t>& constants = m_writer.shader().constants;
    m_writer.line(formatted("layout(constant_id = {}) const int {} = {};", constants.size(), name, value));
    constants.push_back(value);
  }

  void writeSizes() {
    m_writer.shader().constants = {m_choice.threads};
    specialize("TILE_ROWS", m_tile.rows);
    specialize("TILE_COLUMNS", m_tile.columns);
    specialize("TILE_DEPTH", m_tile.depth);
    specialize("THREAD_ROWS", m_tile.threadRows);
    specialize("THREAD_COLUMNS", m_tile.threadColumns);
    specialize("SLICES", m_tile.slices);
    m_writer.line(formatted("const int BATCHES = {}, ROWS = {}, COLUMNS4 = {}, DEPTH = {}, DEPTH4 = (DEPTH + 3) / 4;",
                            m_work.batch.extent, m_work.row.extent, ceilDiv(m_work.column.extent, 4),
                            m_work.depthSize()));
    m_writer.line(formatted("const bool BATCH_IS_INNER = {};", m_work.batchIsInner));
  }

  /// The four indices that `name` counts. Those past the end are the last one again.
  Point fourOf(const std::string& name, std::int64_t extent) {
    const Index first = extent % 4 == 0 ? m_writer.variable(name, extent / 4) * 4 : Index();
    Point four;
    for (int lane = 0; lane < 4; ++lane) {
      four.push_back(extent % 4 == 0
                         ? first + lane
                         : m_writer.variable(formatted("min(4 * {} + {}, {})", name, lane, extent - 1), extent));
    }
    return four;
  }

  [[nodiscard]] Expr valueAt(const Expr& expr, Point counters, const Index& depth) const {
    counters.append_range(unflatten(depth, m_depth));
    return boundTo(expr, m_variables, counters);
  }

  void giveBack(const Values& values) {
    m_writer.line(formatted("return {}({});", m_four, joined(values, ", ", std::identity())));
    m_writer.close();
  }

  void writeLeft() {
    m_writer.open(m_four + " left(int batch, int row, int k4)");
    const Point counters{m_writer.variable("batch", m_work.batch.extent), m_writer.variable("row", m_work.row.extent),
                         0};
    Lanes lanes;
    for (const Index& k : fourOf("k4", m_work.depthSize())) lanes.push_back(valueAt(m_work.left, counters, k));
    Values values = m_writer.emit(lanes);
    for (std::int64_t lane = m_work.depthSize() % 4; lane % 4 != 0; ++lane)
      values[lane] = formatted("k4 == DEPTH4 - 1 ? 0 : {}", values[lane]);
    giveBack(values);
  }

  void writeRight() {
    m_writer.open(m_four + " right(int batch, int k, int column4)");
    const Index batch = m_writer.variable("batch", m_work.batch.extent);
    const Index k = m_writer.variable("k", m_work.depthSize());
    Lanes lanes;
    for (const Index& column : fourOf("column4", m_work.column.extent))
      lanes.push_back(valueAt(m_work.right, {batch, 0, column}, k));
    giveBack(m_writer.emit(lanes));
  }

  void writePanels() {
    constexpr ElementType type = ElementType::Float32;
    requireCountable(m_work.batch.extent * m_work.panels() * m_work.depthSize() * m_tile.columns);
    m_writer.open(m_four + " right(int batch, int k, int column4)");
    m_writer.line("const uint width = TILE_COLUMNS / 4, panels = (COLUMNS4 + width - 1) / width;");
    const int operand = m_writer.addOperand({.kind = Operand::Kind::Panels, .type = type, .byFours = true});
    m_writer.line(formatted(
        "uvec4 bits = load{}x4(int(((batch * panels + column4 / width) * DEPTH + k) * width + column4 % width));",
        operand));
    Values values;
    for (const char* part : {"bits.x", "bits.y", "bits.z", "bits.w"})
      values.push_back(m_writer.arithmetic().fromBits(type, part));
    giveBack(values);
  }

  void writeFinish(StageId result) {
    m_writer.open(formatted("void finish(int batch, int row, int column4, {} sums)", m_four));
    Point counters{m_writer.variable("batch", m_work.batch.extent), m_writer.variable("row", m_work.row.extent), 0};
    const auto variables = std::span(m_variables).first(3);
    Lanes lanes;
    std::vector<Point> points;
    for (const auto& [lane, column] : std::views::enumerate(fourOf("column4", m_work.column.extent))) {
      counters[2] = column;
      const Expr sum = m_writer.given(formatted("sums[{}]", lane), m_work.sumType());
      lanes.push_back(replaceLoads(boundTo(m_work.epilogue, variables, counters),
                                   [&](const Expr& load) { return load->stage == m_work.product ? sum : load; }));
      points.push_back(
          boundTo(kernel::load(result, ElementType::Float32, m_work.destination), variables, counters)->indices);
    }
    const Values values = m_writer.emit(lanes);
    const std::int64_t whole = m_work.column.extent % 4 == 0 ? 4 : m_work.column.extent % 4;
    m_writer.store(result, std::span(points).first(whole), values);
    if (whole < 4) {
      m_writer.line("if (column4 == COLUMNS4 - 1) return;");
      m_writer.store(result, std::span(points).subspan(whole), Values(values.begin() + whole, values.end()));
    }
    m_writer.close();
  }

  void writeShifts() {
    m_writer.open(m_four + " rightShift(int batch, int column4)");
    const Index batch = m_writer.variable("batch", m_work.batch.extent);
    Lanes lanes;
    for (const Index& column : fourOf("column4", m_work.column.extent))
      lanes.push_back(valueAt(m_choice.rightShift, {batch, 0, column}, 0));
    giveBack(m_writer.emit(lanes));
    m_writer.open("float leftShift(int batch, int row)");
    const Lanes one{valueAt(m_choice.leftShift, {batch, m_writer.variable("row", m_work.row.extent), 0}, 0)};
    m_writer.line(formatted("return {};", m_writer.emit(one)[0]));
    m_writer.close();
  }

  void writeMatrixSizes() {
    const Capabilities& device = m_writer.device();
    m_writer.shader().extensions.insert({"GL_KHR_cooperative_matrix", "GL_KHR_memory_scope_semantics",
                                         "GL_KHR_shader_subgroup_basic",
                                         "GL_EXT_shader_explicit_arithmetic_types_float16"});
    m_writer.shader().needsFullSubgroups = true;
    m_writer.line(formatted("const int MATRIX_ROWS = {}, MATRIX_COLUMNS = {}, MATRIX_DEPTH = {}, SUBGROUP_SIZE = {};",
                            device.matrices->rows, device.matrices->columns, device.matrices->depth,
                            device.subgroupSize));
  }

  void writeTemplate() {
    using enum ProductTemplate;
    if (m_choice.kind != Cooperative) m_writer.line(products::ownSums);
    switch (m_choice.kind) {
      case Direct: m_writer.line(products::direct); break;
      case Staged: m_writer.line(products::staged); break;
      case Broadcast: m_writer.line(products::broadcast); break;
      case Bytes:
        m_writer.shader().extensions.insert("GL_EXT_integer_dot_product");
        writeShifts();
        m_writer.line(products::bytes);
        break;
      case Cooperative:
        writeMatrixSizes();
        m_writer.line(products::cooperative);
        break;
    }
  }

  Writer& m_writer;
  const Contraction& m_work;
  const bool m_isInteger = m_work.sumType() == ElementType::Int32;
  const std::string m_four = m_isInteger ? "ivec4" : "vec4";
  const TemplateChoice m_choice;
  const Workgroup& m_tile = m_choice.tile;
  std::vector<kernel::Variable> m_variables;  ///< batch, row, column, and the depth
  Extents m_depth;
};

}  // namespace

void writeContraction(Writer& writer, const Contraction& work, StageId result) {
  ContractionWriter(writer, work).write(result);
}

}  // namespace fusescope::vulkan
