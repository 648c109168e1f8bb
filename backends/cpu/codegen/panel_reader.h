#pragma once

#include <functional>
#include <vector>

#include "backends/cpu/codegen/register_tile.h"
#include "optimizer/dfp/panels.h"

namespace fusescope::cpu {

/// Emits `body` for the width of a full panel, and again for a narrower last one.
void forWidthOfPanel(KernelFunction& function, const Contraction& work, llvm::Value* firstColumn,
                     const std::function<void(std::int64_t)>& body);

/// The code that brings a contraction's right operand into registers, a panel at a time.
class PanelReader {
 public:
  PanelReader(Emitter& emitter, const Contraction& work);

  /// Turns to a panel of the scope's batch: finds it among those that were packed ahead, or fills it, or both.
  void open(llvm::Value* panel, const Scope& scope);
  /// One that is made in pieces is left to this, for each: the scope has the variables that count them.
  void fillPiece(const Scope& scope);
  [[nodiscard]] const dfp::Panel& layout() const { return m_layout; }
  [[nodiscard]] llvm::Value* firstColumn() const { return m_column; }
  void forItsWidth(const std::function<void(std::int64_t)>& body) {
    forWidthOfPanel(m_function, m_work, m_column, body);
  }

  /// The words of a step of the depth, as vectors of the sum's type.
  std::vector<llvm::Value*> vectorsAt(const Scope& step);
  /// Moves through the next panel at the pace that reaches its end together with this one's last tile.
  void prefetch(std::int64_t steps);

 private:
  llvm::Value* pointerTo(const dfp::Panel::Part& part, Scope step);
  llvm::Value* read(const dfp::Panel::Part& part, ElementType type, const Scope& step, std::int64_t column);
  llvm::Value* unpacked(const Scope& step, std::int64_t column);
  void unpack(const Scope& scope);
  /// Its share of the depth, but for the last variable.
  [[nodiscard]] std::span<const kernel::Variable> tapsOfPiece() const;
  void fill(const Scope& scope);
  [[nodiscard]] bool liesAlongDepth() const;
  void fillByTransposing(const Scope& scope);
  llvm::Value* wordsAt(const Scope& tap, llvm::Value* first, std::int64_t width);

  Emitter& m_emitter;
  KernelFunction& m_function;
  llvm::IRBuilder<>& m_ir;
  Arithmetic m_arithmetic;
  const Contraction& m_work;
  dfp::Panel m_layout;
  KernelFunction::Memory m_packed;
  KernelFunction::Memory m_scratch;
  Prefetcher m_ahead;  ///< into the next panel
  llvm::Value* m_panel = nullptr;
  llvm::Value* m_column = nullptr;
};

}  // namespace fusescope::cpu
