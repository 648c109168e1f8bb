#include "model/weight_axes.h"

namespace fusescope {

std::optional<WeightAxes> weightAxesOf(const Node& node, std::size_t rank) {
  if (rank < 2) return std::nullopt;
  const int last = static_cast<int>(rank) - 1;
  if (node.is("Conv") || node.is("ConvInteger") || node.is("QLinearConv")) return WeightAxes{0, 1};
  if (node.is("ConvTranspose")) return WeightAxes{1, 0};
  if (node.is("MatMul") || node.is("MatMulInteger") || node.is("QLinearMatMul")) return WeightAxes{last, last - 1};
  if (node.is("Gemm")) return node.attribute<std::int64_t>("transB", 0) != 0 ? WeightAxes{0, 1} : WeightAxes{1, 0};
  if (isRecurrence(node)) return WeightAxes{1, last};
  return std::nullopt;
}

bool isRecurrence(const Node& node) { return node.is("GRU") || node.is("LSTM") || node.is("RNN"); }

}  // namespace fusescope
