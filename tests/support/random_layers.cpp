#include "tests/support/random_layers.h"

#include <QtEnvironmentVariables>
#include <array>
#include <vector>

#include "model/text.h"

namespace fusescope::test {

std::string randomLayers(std::mt19937& random) {
  const auto between = [&](int least, int most) { return least + static_cast<int>(random() % (most - least + 1)); };
  int channels = between(1, 12);
  std::array size{between(15, 33), between(9, 21)};
  std::string inputs = formatted("float[{},{},{},{}] t0", between(1, 2), channels, size[0], size[1]);
  std::string nodes;
  const int layers = between(2, 4);
  for (int layer = 0; layer < layers; ++layer) {
    const int kind = between(0, 5);
    const bool isPlain = kind == 0;  // as Winograd's algorithm needs it
    std::array<std::array<int, 2>, 5> window{};
    auto& [taps, strides, dilations, before, after] = window;
    for (std::size_t axis = 0; axis < size.size(); ++axis) {
      taps.at(axis) = isPlain ? 3 : between(1, 4);
      strides.at(axis) = isPlain || size.at(axis) < 10 ? 1 : between(1, 2);
      dilations.at(axis) = isPlain || kind > 3 || size.at(axis) < 10 ? 1 : between(1, 2);
      before.at(axis) = size.at(axis) < 6 ? taps.at(axis) - 1 : between(0, taps.at(axis) - 1);
      after.at(axis) = between(0, taps.at(axis) - 1);
      const int span = ((taps.at(axis) - 1) * dilations.at(axis)) + 1;
      size.at(axis) = ((size.at(axis) + before.at(axis) + after.at(axis) - span) / strides.at(axis)) + 1;
    }
    const std::string attributes = formatted("kernel_shape=[{},{}], strides=[{},{}], pads=[{},{},{},{}]", taps[0],
                                             taps[1], strides[0], strides[1], before[0], before[1], after[0], after[1]);
    if (kind > 3) {
      nodes += formatted("t{} = {}Pool<{}>(t{})\n", layer + 1, kind == 4 ? "Max" : "Average", attributes, layer);
      continue;
    }
    const int groups = kind == 3 ? channels : 1;
    const int results = kind == 3 ? channels : between(8, 20);
    inputs += formatted(", float[{},{},{},{}] w{}", results, channels / groups, taps[0], taps[1], layer);
    nodes += formatted("c{0} = Conv<{1}, dilations=[{2},{3}], group={4}>(t{0}, w{0})\nt{5} = LeakyRelu(c{0})\n", layer,
                       attributes, dilations[0], dilations[1], groups, layer + 1);
    channels = results;
  }
  return formatted("g ({}) => (float[n,c,h,w] t{}) {{\n{}}}", inputs, layers, nodes);
}

std::string randomSkips(std::mt19937& random) {
  const auto between = [&](int least, int most) { return least + static_cast<int>(random() % (most - least + 1)); };
  const int channels = between(2, 10);
  std::string inputs =
      formatted("float[{},{},{},{}] t0", between(1, 2), channels, 2 * between(16, 40), 2 * between(3, 7));
  std::string nodes;
  int weights = 0;
  const auto weight = [&](int results, int sources, int taps) {
    inputs += formatted(", float[{0},{1},{2},{2}] w{3}", results, sources, taps, weights);
    return formatted("w{}", weights++);
  };
  const int layers = between(4, 11);
  for (int layer = 1; layer <= layers; ++layer) {
    const std::string last = formatted("t{}", layer - 1);
    const auto earlier = [&] { return formatted("t{}", between(0, layer - 1)); };
    std::string value;
    switch (between(0, 6)) {
      case 0: value = formatted("Conv<pads=[1,1,1,1]>({}, {})", last, weight(channels, channels, 3)); break;
      case 1:
        value = formatted("Conv<pads=[1,1,1,1], group={}>({}, {})", channels, last, weight(channels, 1, 3));
        break;
      case 2:
        nodes += formatted("a{} = Conv({}, {})\n", layer, last, weight(channels, channels, 1));
        value = formatted("Add(a{}, {})", layer, earlier());
        break;
      case 3:
        nodes += formatted("a{} = Concat<axis=1>({}, {})\n", layer, last, earlier());
        value = formatted("Conv(a{}, {})", layer, weight(channels, 2 * channels, 1));
        break;
      case 4:
        nodes += formatted("a{} = MaxPool<kernel_shape=[2,2], strides=[2,2]>({})\n", layer, last);
        value = formatted("ConvTranspose<strides=[2,2]>(a{}, {})", layer, weight(channels, channels, 2));
        break;
      case 5:
        nodes += formatted("a{} = GlobalAveragePool({})\n", layer, last);
        value = formatted("Mul(a{}, {})", layer, earlier());
        break;
      default:
        value = "Sum(" + last;
        for (const char term : {'a', 'b', 'c'}) {
          const std::string source = earlier();
          nodes += formatted("{}{} = Conv({}, {})\n", term, layer, source, weight(channels, channels, 1));
          value += formatted(", {}{}", term, layer);
        }
        value += ")";
    }
    nodes += formatted("v{0} = {1}\nt{0} = Tanh(v{0})\n", layer, value);
  }
  return formatted("g ({}) => (float[n,c,h,w] t{}) {{\n{}}}", inputs, layers, nodes);
}

int layerGraphsToTry(int usual) {
  return qEnvironmentVariableIsSet("FUSESCOPE_GRAPHS") ? qEnvironmentVariableIntValue("FUSESCOPE_GRAPHS") : usual;
}

}  // namespace fusescope::test
