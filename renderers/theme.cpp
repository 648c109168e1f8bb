#include "renderers/theme.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <unordered_map>

namespace fusescope {
namespace {

struct FamilyStyle {
  const char* name;
  QRgb light;
  QRgb dark;
  std::string_view operators;
};

constexpr std::array<FamilyStyle, familyCount> families{{
    {"Convolution", 0x3f74d8, 0x6f9ff5, "Conv ConvTranspose ConvInteger QLinearConv DeformConv FusedConv"},
    {"Matrix product", 0x8460d6, 0xab8ff2,
     "MatMul Gemm Einsum MatMulInteger QLinearMatMul MatMulNBits Attention MultiHeadAttention GroupQueryAttention "
     "LSTM GRU RNN"},
    {"Activation", 0xd9705a, 0xee917c,
     "Relu LeakyRelu PRelu ThresholdedRelu Elu Celu Selu Gelu Sigmoid HardSigmoid HardSwish Swish Mish Tanh Softplus "
     "Softsign Clip Erf Softmax LogSoftmax Hardmax"},
    {"Normalization", 0x2f9e83, 0x4fc2a4,
     "BatchNormalization LayerNormalization InstanceNormalization GroupNormalization RMSNormalization LpNormalization "
     "MeanVarianceNormalization LRN"},
    {"Pooling or reduction", 0x2d9bbd, 0x5bc0de,
     "MaxPool AveragePool LpPool GlobalMaxPool GlobalAveragePool GlobalLpPool ArgMax ArgMin CumSum TopK RoiAlign"},
    {"Arithmetic", 0xc99a2e, 0xdcb558,
     "Add Sub Mul Div Pow Sqrt Exp Log Neg Abs Reciprocal Min Max Sum Mean Mod Floor Ceil Round Sign Sin Cos Where "
     "Equal Less LessOrEqual Greater GreaterOrEqual And Or Xor Not IsNaN IsInf QuantizeLinear DequantizeLinear"},
    {"Data movement", 0x98a1b0, 0x778092,
     "Reshape Transpose Flatten Squeeze Unsqueeze Concat Split Slice Gather GatherElements GatherND ScatterElements "
     "ScatterND Expand Tile Pad Resize Upsample Shape Size Cast CastLike Identity Dropout Constant ConstantOfShape "
     "Range Trilu DepthToSpace SpaceToDepth"},
    {"Other", 0xb9689f, 0xd48fbe, ""},
}};

using HeatStops = std::array<QRgb, 5>;
constexpr std::array<HeatStops, 4> lightHeat{{
    {0xfffaf0, 0xfde0a6, 0xf9ae6b, 0xe5694d, 0xa82447},
    {0xf5fafb, 0xc9e8e6, 0x8ccbd3, 0x4397bb, 0x25558f},
    {0xfafafb, 0xe9eaed, 0xd6d8dd, 0xc0c3ca, 0xa6aab3},
    {0x1f66b5, 0x9cc6ee, 0xfafafb, 0xf9bf84, 0xb5500b},
}};
constexpr std::array<HeatStops, 4> darkHeat{{
    {0x2a2730, 0x5a2f4b, 0xa4414f, 0xe57a49, 0xfbcb74},
    {0x232a33, 0x234660, 0x267088, 0x4aa6ab, 0xa8e0cf},
    {0x25282e, 0x30343b, 0x3d414a, 0x4b505a, 0x5c616c},
    {0x6db6ff, 0x2b5c94, 0x25282e, 0x8f5220, 0xffa552},
}};

double luminance(const QColor& color) {
  const auto linear = [](double channel) { return std::pow(channel, 2.2); };
  return 0.2126 * linear(color.redF()) + 0.7152 * linear(color.greenF()) + 0.0722 * linear(color.blueF());
}

}  // namespace

Family familyOf(std::string_view op) {
  static const auto byOperator = [] {
    std::unordered_map<std::string_view, Family> table;
    for (int family = 0; family < familyCount; ++family) {
      for (const auto word : std::views::split(families[family].operators, ' ')) {
        table.emplace(std::string_view(word), static_cast<Family>(family));
      }
    }
    return table;
  }();
  if (const auto found = byOperator.find(op); found != byOperator.end()) return found->second;
  return op.starts_with("Reduce") ? Family::Reduction : Family::Other;
}

QString nameOf(Family family) { return families[static_cast<int>(family)].name; }

const Theme& Theme::light() {
  static const Theme theme{.isDark = false,
                           .window = QRgb{0xf1f2f5},
                           .surface = QRgb{0xffffff},
                           .canvas = QRgb{0xf8f9fb},
                           .hover = QRgb{0xe9ebf0},
                           .border = QRgb{0xdfe2e8},
                           .outline = QRgb{0xc9ced8},
                           .text = QRgb{0x1d222b},
                           .mutedText = QRgb{0x626b7a},
                           .faintText = QRgb{0x9aa2af},
                           .accent = QRgb{0x3563e9},
                           .accentSoft = QRgb{0xe3eafd},
                           .onAccent = QRgb{0xffffff},
                           .good = QRgb{0x1a8055},
                           .warning = QRgb{0xad6a00},
                           .danger = QRgb{0xcc3340},
                           .wire = QRgb{0x9aa3b2}};
  return theme;
}

const Theme& Theme::dark() {
  static const Theme theme{.isDark = true,
                           .window = QRgb{0x1b1e24},
                           .surface = QRgb{0x23272f},
                           .canvas = QRgb{0x15171c},
                           .hover = QRgb{0x2e333d},
                           .border = QRgb{0x30353f},
                           .outline = QRgb{0x424957},
                           .text = QRgb{0xe6e9ef},
                           .mutedText = QRgb{0x9ca5b4},
                           .faintText = QRgb{0x687181},
                           .accent = QRgb{0x7a9eff},
                           .accentSoft = QRgb{0x283554},
                           .onAccent = QRgb{0x10141c},
                           .good = QRgb{0x52c592},
                           .warning = QRgb{0xe6ad4c},
                           .danger = QRgb{0xf4737e},
                           .wire = QRgb{0x646d7e}};
  return theme;
}

QColor Theme::colorOf(Family family) const {
  const FamilyStyle& style = families[static_cast<int>(family)];
  return isDark ? style.dark : style.light;
}

QColor Theme::colorOf(Precision precision) const {
  constexpr auto onLight = std::to_array<QRgb>({0xc9ced8, 0x98a1b0, 0x009e73, 0xcc79a7, 0x1f6fc4, 0x56c4e9, 0xe69500});
  constexpr auto onDark = std::to_array<QRgb>({0x424957, 0x778092, 0x2fbf92, 0xe08fbe, 0x4a8ff0, 0x8adcf5, 0xf2ab2e});
  return (isDark ? onDark : onLight)[static_cast<int>(precision)];
}

QColor Theme::heat(double level, HeatScale scale) const {
  const HeatStops& stops = (isDark ? darkHeat : lightHeat)[static_cast<int>(scale)];
  const double place = (level > 0 ? std::min(level, 1.0) : 0.0) * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  return mixed(stops[below], stops[below + 1], place - static_cast<double>(below));
}

QColor mixed(const QColor& a, const QColor& b, double amount) {
  const auto between = [amount](int from, int to) { return qRound(from + (to - from) * amount); };
  return {between(a.red(), b.red()), between(a.green(), b.green()), between(a.blue(), b.blue())};
}

QColor textOn(const QColor& background) { return luminance(background) > 0.2 ? QRgb{0x171a21} : QRgb{0xffffff}; }

QFont pictureFont(int pixelSize, QFont::Weight weight) {
  QFont font(QStringList{"Ubuntu", "Noto Sans", "Helvetica Neue", "Arial"});
  font.setStyleHint(QFont::SansSerif);
  font.setPixelSize(pixelSize);
  font.setWeight(weight);
  // Text then has the same proportions at every zoom, and its width is the sum of its letters'.
  font.setHintingPreference(QFont::PreferNoHinting);
  font.setKerning(false);
  font.setStyleStrategy(QFont::NoSubpixelAntialias);
  return font;
}

}  // namespace fusescope
