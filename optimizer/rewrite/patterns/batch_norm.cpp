// BatchNorm(Conv(x, W, b)) -> Conv(x, k W, k b + beta - k mean), where k = gamma / sqrt(variance + epsilon).
// Likewise for ConvTranspose, Gemm and MatMul.

#include <cmath>

#include "optimizer/rewrite/linear_layer.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Tensor normalizingFactors(const Tensor& gamma, const Tensor& variance, double epsilon) {
  return Tensor::lazy(ElementType::Float32, gamma.extents(), [=] {
    const std::vector<double> gammas = gamma.toDoubles();
    const std::vector<double> variances = variance.toDoubles();
    std::vector<float> factors(gammas.size());
    for (std::size_t i = 0; i < factors.size(); ++i) {
      factors[i] = static_cast<float>(gammas[i] / std::sqrt(variances[i] + epsilon));
    }
    return Tensor::ofFloats(gamma.extents(), factors);
  });
}

Tensor normalizingOffsets(const Tensor& beta, const Tensor& mean, const Tensor& factors) {
  return Tensor::lazy(ElementType::Float32, beta.extents(), [=] {
    const std::vector<double> betas = beta.toDoubles();
    const std::vector<double> means = mean.toDoubles();
    const std::vector<double> scales = factors.toDoubles();
    std::vector<float> offsets(betas.size());
    for (std::size_t i = 0; i < offsets.size(); ++i) offsets[i] = static_cast<float>(betas[i] - (scales[i] * means[i]));
    return Tensor::ofFloats(beta.extents(), offsets);
  });
}

Outcome matchBatchNorm(const Scope& scope, const Node& norm) {
  if (norm.inputs.size() != 5) return NoMatch{};
  const auto layer = LinearLayer::making(scope, norm.inputs[0]);
  if (!layer || layer->axis() != 1) return NoMatch{};
  if (norm.attribute<std::int64_t>("training_mode", 0) != 0 || norm.outputs.size() > 1) {
    return refuse("its statistics change on every run");
  }
  if (const auto reason = layer->obstacle()) return Refusal{*reason};

  std::vector<Tensor> parameters;  // gamma, beta, mean, variance
  for (const ValueId input : std::span(norm.inputs).subspan(1)) {
    if (input == none) return NoMatch{};
    const Tensor* tensor = scope.constant(input);
    if (!tensor) return refuse("'{}' is not a constant", scope.value(input).name);
    if (tensor->extents() != Extents{layer->channels()}) {
      return refuse("'{}' does not hold one value for each channel", scope.value(input).name);
    }
    parameters.push_back(*tensor);
  }
  const Tensor factors = normalizingFactors(parameters[0], parameters[3], norm.attribute("epsilon", 1e-5F));
  return layer->absorbing(norm, factors, normalizingOffsets(parameters[1], parameters[2], factors));
}

}  // namespace

const Rule batchNorm{
    .about = {.name = "batch-norm",
              .description = "A batch normalization moves into the weights of the convolution or product before it.",
              .kind = Kind::Algebra,
              .example = R"(
        g (float[1,2,5,5] x, float[4,2,3,3] w, float[4] w_scale, float[4] w_bias, float[4] w_mean, float[4] w_variance)
        => (float[1,4,3,3] y) { c = Conv(x, w) y = BatchNormalization(c, w_scale, w_bias, w_mean, w_variance) })"},
    .roots = "BatchNormalization",
    .match = matchBatchNorm,
    .anyOpset = true,
};

}  // namespace fusescope::rewriting
