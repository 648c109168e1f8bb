#include "optimizer/cluster_precision.h"

#include <algorithm>
#include <bit>
#include <set>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/constants.h"
#include "optimizer/dfp/expressions.h"
#include "optimizer/dfp/widening.h"

namespace fusescope {
namespace {

using kernel::Expr;
using kernel::Op;

std::string precisionName(ElementType type) {
  switch (type) {
    case ElementType::Float64: return "fp64";
    case ElementType::Float32: return "fp32";
    case ElementType::Float16: return "fp16";
    case ElementType::BFloat16: return "bf16";
    case ElementType::UInt8: return "int8";
    default: return std::string(nameOf(type));
  }
}

/// A factor as it is stored, before it is widened, centred and scaled.
Expr storedFactor(const Expr& factor) {
  const bool widens = factor->op == Op::Cast && byteSize(factor->operands[0]->type) < byteSize(factor->type);
  const bool adjusts = factor->op == Op::Guard || factor->op == Op::Sub || factor->op == Op::Mul;
  return widens || adjusts ? storedFactor(factor->operands[0]) : factor;
}

/// "int4" for a field of four bits.
std::string storedName(const Expr& stored) {
  const auto mask = stored->op == Op::And ? dfp::literalOf(stored->operands[1]) : std::nullopt;
  return mask ? formatted("int{}", std::popcount(static_cast<unsigned>(*mask))) : precisionName(stored->type);
}

/// What a cluster's stages show of its precision.
class PrecisionSurvey {
 public:
  explicit PrecisionSurvey(const Draft& draft) : m_draft(draft) {}

  void add(const Kernel& launch) {
    for (const StageId id : launch.writes) m_results.insert(m_draft.stage(id).type);
    if (const auto* work = std::get_if<Contraction>(&launch.work)) {
      addProduct(work->left, work->right, work->sumType());
      m_takesWords = m_takesWords && (launch.onGpu || work->group() > 1);
      m_isContraction = true;
    }
    for (const Expr& value : launch.expressions()) forEachNode(value, [&](const Expr& node) { addNode(node); });
    m_onGpu = launch.onGpu;
  }

  /// That of its products, or else the narrowest float that it computes, or else that of what it moves.
  [[nodiscard]] std::string chief() const {
    using enum ElementType;
    if (m_hasByteProducts) return "int8";
    for (const ElementType type : {Float16, BFloat16}) {
      if (m_factors.contains(type) || (m_factors.empty() && m_computed.contains(type))) return precisionName(type);
    }
    if (!m_factors.empty()) return precisionName(*m_factors.begin());
    for (const ElementType type : {Float16, BFloat16}) {
      if (m_results.contains(type)) return precisionName(type);
    }
    for (const ElementType type : {Float64, Float32}) {
      if (m_computed.contains(type)) return precisionName(type);
    }
    return m_results.empty() ? "" : precisionName(*m_results.begin());
  }

  [[nodiscard]] std::string precision() const {
    const std::string name = chief();
    return m_weights.empty() || m_weights == name ? name : formatted("{}, {} weights", name, m_weights);
  }

  [[nodiscard]] std::string emulation() const {
    const std::string name = chief();
    if (m_onGpu) return name == "bf16" ? "bf16 is computed in fp32 and rounded" : "";
    const bool isNative = m_isContraction && m_takesWords;
    if (name == "fp16" || (name == "bf16" && !isNative)) return name + " is computed in fp32 and rounded";
    if (!m_hasByteProducts || !m_isContraction) return "";
    if (!isNative || m_draft.target.byteProducts == Target::ByteProducts::None) return "int8 is widened to int32";
    return m_draft.target.byteProducts == Target::ByteProducts::Pairs ? "int8 products go by way of int16" : "";
  }

 private:
  void addNode(const Expr& node) {
    if (!node->operands.empty()) m_computed.insert(node->type);
    if (node->op == Op::Reduce && node->combine == Op::Add && node->operands[0]->op == Op::Mul) {
      const std::vector<Expr>& factors = node->operands[0]->operands;
      if (node->type == ElementType::Int32) addProduct(factors[0], factors[1], node->type);
    }
    if (node->op != Op::Cast || !isFloat(node->type)) return;
    // A table behind a Gather
    const Expr stored = storedFactor(node);
    const std::vector<Expr> loads = loadsOf(stored);
    const bool isPicked = std::ranges::any_of(loads, [&](const Expr& load) {
      return m_draft.stage(load->stage).constant && std::ranges::any_of(load->indices, &kernel::Index::readsData);
    });
    if (isPicked && m_weights.empty() && byteSize(stored->type) < byteSize(node->type)) m_weights = storedName(stored);
  }

  void addProduct(const Expr& left, const Expr& right, ElementType sum) {
    const Expr a = storedFactor(left);
    const Expr b = storedFactor(right);
    if (sum == ElementType::Int32 && dfp::isByte(a->type)) {
      m_hasByteProducts = true;
      return;
    }
    m_factors.insert(isFloat(a->type) ? sourceType(a) : sum);
    if (byteSize(b->type) < byteSize(sum) && dfp::loadsOnlyConstants(m_draft.schedule.program, b))
      m_weights = storedName(b);
  }

  /// A product of 16-bit floats reads a widened copy, which is a step inside its own node.
  [[nodiscard]] ElementType sourceType(const Expr& factor) const {
    if (factor->op != Op::Load || factor->type == ElementType::BFloat16) return factor->type;
    const kernel::Stage& stage = m_draft.stage(factor->stage);
    const Expr source = stage.body && stage.name.empty() ? dfp::loadIn(stage.body) : Expr();
    if (source && source->op == Op::Load) return sourceType(source);
    return source && source->op == Op::Cast && isFloat(source->operands[0]->type) ? source->operands[0]->type
                                                                                  : factor->type;
  }

  const Draft& m_draft;
  std::set<ElementType> m_factors;
  std::set<ElementType> m_computed;
  std::set<ElementType> m_results;
  std::string m_weights;  ///< if they are narrower than the sums
  bool m_hasByteProducts = false;
  bool m_isContraction = false;
  bool m_takesWords = true;  ///< its contractions multiply several narrow elements in a step
  bool m_onGpu = false;
};

}  // namespace

void describePrecision(const Draft& draft, std::span<const Kernel> kernels, Cluster& cluster) {
  PrecisionSurvey survey(draft);
  for (const Kernel& launch : kernels) survey.add(launch);
  cluster.precision = survey.precision();
  cluster.emulation = survey.emulation();
}

}  // namespace fusescope
