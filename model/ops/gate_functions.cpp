#include "model/ops/gate_functions.h"

#include <algorithm>
#include <array>

#include "model/letter_case.h"

namespace fusescope::ops {
namespace {

struct GateFormula {
  std::string_view name;
  Expr (*formula)(const Expr& x, double alpha, double beta) = nullptr;
  /// The defaults of the parameters that it has.
  std::optional<double> alpha;
  std::optional<double> beta;
};

Expr whereAbove(const Expr& x, double limit, const Expr& otherwise) {
  return kernel::select(apply(Op::Less, kernel::constant(x->type, limit), x), x, otherwise);
}

constexpr auto gateFormulas = std::to_array<GateFormula>({
    {"Sigmoid", [](const Expr& x, double, double) { return sigmoid(x); }},
    {"Tanh", [](const Expr& x, double, double) { return apply(Op::Tanh, x); }},
    {"Relu", [](const Expr& x, double, double) { return maxOf(x, 0); }},
    {"Softsign", [](const Expr& x, double, double) { return softsign(x); }},
    {"Softplus", [](const Expr& x, double, double) { return softplus(x); }},
    {"LeakyRelu", [](const Expr& x, double a, double) { return whereAbove(x, 0, x * a); }, 0.01},
    {"ThresholdedRelu", [](const Expr& x, double a, double) { return whereAbove(x, a, kernel::constant(x->type, 0)); },
     1},
    {"Elu", [](const Expr& x, double a, double) { return whereAbove(x, 0, (apply(Op::Exp, x) - 1) * a); }, 1},
    {"Affine", [](const Expr& x, double a, double b) { return (x * a) + b; }, 1, 0},
    {"ScaledTanh", [](const Expr& x, double a, double b) { return apply(Op::Tanh, x * b) * a; }, 1, 1},
    {"HardSigmoid", hardSigmoid, 0.2, 0.5},
});

/// A list of parameters, which the activations that have one take in turn.
class GateParameters {
 public:
  GateParameters(const Call& call, std::string_view attribute) : m_values(call.find<std::vector<float>>(attribute)) {}

  double next(std::optional<double> byDefault) {
    return byDefault && m_values && m_used < m_values->size() ? (*m_values)[m_used++] : byDefault.value_or(0);
  }

 private:
  const std::vector<float>* m_values;
  std::size_t m_used = 0;
};

std::vector<std::string> gateNames(const Call& call, const std::vector<std::string>& defaults) {
  const auto* stated = call.find<std::vector<std::string>>("activations");
  return stated && !stated->empty() ? *stated : defaults;
}

}  // namespace

std::vector<GateFunction> gateFunctionsOf(const Call& call, const std::vector<std::string>& defaults,
                                          std::size_t directions) {
  const std::vector<std::string> names = gateNames(call, defaults);
  call.require(names.size() % defaults.size() == 0, "it has {} activations, but a direction takes {}", names.size(),
               defaults.size());
  GateParameters alphas(call, "activation_alpha");
  GateParameters betas(call, "activation_beta");
  std::vector<GateFunction> functions;
  for (std::size_t i = 0; i < defaults.size() * directions; ++i) {
    const std::string& name = names[i % names.size()];
    const auto* found = std::ranges::find_if(
        gateFormulas, [&](const GateFormula& f) { return lowerCased(f.name) == lowerCased(name); });
    call.require(found != gateFormulas.end(), "there is no activation '{}'", name);
    functions.emplace_back([found, alpha = alphas.next(found->alpha), beta = betas.next(found->beta)](const Expr& x) {
      return found->formula(x, alpha, beta);
    });
  }
  return functions;
}

bool hasDefaultGateFunctions(const Call& call, const std::vector<std::string>& defaults) {
  const std::vector<std::string> names = gateNames(call, defaults);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (lowerCased(names[i]) != lowerCased(defaults[i % defaults.size()])) return false;
  }
  return true;
}

}  // namespace fusescope::ops
