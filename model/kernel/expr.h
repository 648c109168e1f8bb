#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/element_type.h"
#include "model/kernel/index.h"

namespace fusescope::kernel {

/// A place in Program::stages.
using StageId = int;

/// The kernel IR's whole vocabulary. Operands have the result's type unless a comment says otherwise.
enum class Op : std::uint8_t {
  Constant,
  Position,  ///< an index as an int64
  Load,
  Cast,     ///< from any type. Floats are cut toward zero, and anything but zero is true
  Bitcast,  ///< the same bits as another type of the same width
  Select,   ///< (bool, a, b). Both sides may be computed
  Guard,    ///< (inside, outside). Only the side that the bounds choose is computed, so it can protect a Load
  Reduce,

  // clang-format off
  Neg, Abs, Not, Sqrt, Exp, Log, Tanh, Erf, Asin, Acos, Atan, Sin, Cos, Floor, Ceil,
  Round,  ///< halves go to even
  Add, Sub, Mul,
  Div,  ///< integers are cut toward zero, and give 0 for a divisor of 0
  Rem,  ///< has the dividend's sign; integers give 0 for a divisor of 0
  Pow,  ///< floats only
  Min, Max,  ///< NaN if either operand is
  And, Or, Xor,  ///< bitwise, as is Not
  ShiftLeft, ShiftRight,  ///< unsigned integers only; a shift by the whole width or more gives 0
  Equal, Less, LessEqual,  ///< give bool
  // clang-format on
};

std::string_view nameOf(Op op);

/// An immutable scalar expression over a stage's axes. Copies share their nodes.
class Expr {
 public:
  struct Node {
    Op op = Op::Constant;
    ElementType type = ElementType::Unknown;
    std::vector<Expr> operands;
    double real = 0;                  ///< Constant of a float type
    std::int64_t integer = 0;         ///< Constant of any other type
    StageId stage = -1;               ///< Load
    Point indices;                    ///< Load: the point. Position: the index. Guard: those that are tested
    Extents bounds;                   ///< Guard: inside means that each index lies in [0, its bound)
    Op combine = Op::Add;             ///< Reduce: Add, Mul, Min or Max
    std::vector<Variable> variables;  ///< Reduce, outermost first
  };

  Expr() = default;
  explicit Expr(Node node) : m_node(std::make_shared<const Node>(std::move(node))) {}

  explicit operator bool() const { return m_node != nullptr; }
  const Node* operator->() const { return m_node.get(); }
  const Node& operator*() const { return *m_node; }
  /// The same for copies of one expression; a key for memo tables.
  [[nodiscard]] const Node* identity() const { return m_node.get(); }

 private:
  std::shared_ptr<const Node> m_node;
};

Expr constant(ElementType type, double value);
Expr integerConstant(ElementType type, std::int64_t value);
/// What a reduction gives over no elements: 0, 1, the type's greatest value or its least (infinities for floats).
Expr identityOf(Op combine, ElementType type);
Expr position(const Index& index);
Expr load(StageId stage, ElementType type, Point point);
Expr cast(ElementType type, const Expr& value);
Expr bitcast(ElementType type, const Expr& value);
Expr select(const Expr& condition, const Expr& ifTrue, const Expr& ifFalse);
/// `inside` where each index lies in [0, its bound), else `outside`. Tests that always hold are left out.
Expr guard(const Point& indices, const Extents& bounds, const Expr& inside, const Expr& outside);
/// Combines `value` over every setting of the variables, in no promised order.
Expr reduce(Op combine, const std::vector<Variable>& variables, const Expr& value);
Expr apply(Op op, const Expr& a);
Expr apply(Op op, const Expr& a, const Expr& b);

inline Expr operator-(const Expr& a) { return apply(Op::Neg, a); }
inline Expr operator+(const Expr& a, const Expr& b) { return apply(Op::Add, a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return apply(Op::Sub, a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return apply(Op::Mul, a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return apply(Op::Div, a, b); }
inline Expr operator+(const Expr& a, double b) { return a + constant(a->type, b); }
inline Expr operator-(const Expr& a, double b) { return a - constant(a->type, b); }
inline Expr operator*(const Expr& a, double b) { return a * constant(a->type, b); }
inline Expr operator/(const Expr& a, double b) { return a / constant(a->type, b); }
inline Expr operator-(double a, const Expr& b) { return constant(b->type, a) - b; }
inline Expr operator/(double a, const Expr& b) { return constant(b->type, a) / b; }

/// "max(add(t3[i0, i1], 1), 0)"
std::string toString(const Expr& expr);

}  // namespace fusescope::kernel
