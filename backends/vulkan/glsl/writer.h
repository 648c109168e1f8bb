#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "backends/vulkan/glsl/arithmetic.h"

namespace fusescope::vulkan {

/// One expression at several points, which a thread computes side by side so that they share their loops, their
/// guards and, where four are neighbours in memory, their loads.
using Lanes = std::vector<kernel::Expr>;
/// A name or a literal for each lane.
using Values = std::vector<std::string>;

/// Writes a shader's statements. No text of a model's goes into one. Throws Unsupported.
class Writer {
 public:
  /// A member of a loop nest, in shared memory.
  struct Tile {
    std::string array;
    kernel::Point origin;
    Extents strides;
  };

  Writer(const Schedule& schedule, const Capabilities& device);

  void line(std::string_view text);
  /// Starts a block that runs up to `turns` times.
  void open(std::string_view heading, std::int64_t turns = 1);
  void close();
  /// A name for the value. Each is computed once.
  std::string let(std::string_view type, const std::string& text);

  /// An index for an int that lies in [0, extent).
  kernel::Index variable(const std::string& text, std::int64_t extent);
  /// An expression for a float that the template supplies.
  kernel::Expr given(const std::string& text, ElementType type = ElementType::Float32);
  std::string textOf(const kernel::Index& index);
  Values emit(const Lanes& lanes);
  void store(StageId stage, std::span<const kernel::Point> points, const Values& values);

  void addTile(StageId stage, Tile tile) { m_tiles[stage] = std::move(tile); }
  /// From here on, this many neighbouring threads compute the same lanes, and share their reductions.
  void setTeam(int threads) { m_team = threads; }
  /// Its number.
  int addOperand(const Operand& operand);

  [[nodiscard]] const Schedule& schedule() const { return m_schedule; }
  [[nodiscard]] const Capabilities& device() const { return m_device; }
  [[nodiscard]] Arithmetic& arithmetic() { return m_arithmetic; }
  [[nodiscard]] Shader& shader() { return m_shader; }
  void useSharedMemory(std::int64_t bytes);
  /// Counts the loops of a template's own text.
  void addTurns(std::int64_t turns) { m_turns += turns; }
  Shader finish();

 private:
  struct Scope {
    std::unordered_map<std::string, std::string> names;  ///< by the text that they were given
    std::unordered_map<const kernel::Expr::Node*, std::string> values;
    std::unordered_map<std::string, Values> padded;  ///< guarded loads, by their text
    std::int64_t turns = 1;
  };

  /// An operand, and an address in its functions for each lane.
  struct Access {
    int operand = 0;
    std::vector<kernel::Index> addresses;
    bool isFour = false;  ///< then there is one address, which counts in fours
  };

  [[nodiscard]] const std::string* known(const kernel::Expr& expr) const;
  std::string declare(ElementType type, const std::string& initial);
  std::string textOf(const kernel::Index::Term& term);
  std::string checkedIndex(const kernel::Index::Term& term);
  Access access(StageId stage, std::span<const kernel::Point> points, bool writes);
  std::string elementOf(const Tile& tile, const kernel::Point& point);

  Values emitAlike(const Lanes& lanes);
  Values emitOperation(const Lanes& lanes);
  Values emitLoad(const Lanes& lanes);
  Values emitGuard(const Lanes& lanes);
  Values emitReduce(const Lanes& lanes);
  /// Opens the loops, and returns what stands for each variable inside them.
  kernel::Point openLoops(const std::vector<kernel::Variable>& variables, bool isShared);
  std::string acrossTeam(kernel::Op combine, ElementType type, const std::string& value);

  const Schedule& m_schedule;
  const Capabilities& m_device;
  Shader m_shader;
  Library m_library;
  Arithmetic m_arithmetic;
  std::vector<Scope> m_scopes{1};
  Lanes m_kept;  ///< alive, as their addresses are keys
  std::vector<std::string> m_variables;
  std::map<StageId, Tile> m_tiles;
  int m_team = 1;
  int m_names = 0;
  std::int64_t m_turns = 0;
  std::int64_t m_sharedBytes = 0;
};

/// Throws Unsupported if shaders cannot count so far.
void requireCountable(std::int64_t count);

/// With each of the variables replaced by its index.
kernel::Expr boundTo(const kernel::Expr& expr, std::span<const kernel::Variable> variables,
                     const kernel::Point& indices);

// The templates. They write a whole shader, and set its constants and its number of workgroups.
/// With `keepsTiles`, each workgroup is one of the nest's tasks, even if it has only one member.
void writeLoopNest(Writer& writer, const LoopNest& nest, bool keepsTiles);
void writeContraction(Writer& writer, const Contraction& work, StageId result);

}  // namespace fusescope::vulkan
