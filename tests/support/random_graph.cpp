#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/support/models.h"

namespace fusescope::test {
namespace {

/// Grows a graph of four-axis tensors. It works out their extents itself, so it is also a check on inference.
class GraphGrower {
 public:
  GraphGrower(std::uint64_t seed, Flow flow) : m_engine(seed), m_flow(flow) {}

  std::string grow(int nodes) {
    addInput({oneOf({1, 1, 2}), oneOf({1, 3, 5, 8, 16, 19, 32}), between(3, 13), between(3, 18)});
    static constexpr std::array moves{&GraphGrower::activate,  &GraphGrower::activate,  &GraphGrower::combine,
                                      &GraphGrower::combine,   &GraphGrower::broadcast, &GraphGrower::convolve,
                                      &GraphGrower::convolve,  &GraphGrower::upsample,  &GraphGrower::pool,
                                      &GraphGrower::multiply,  &GraphGrower::reduce,    &GraphGrower::normalize,
                                      &GraphGrower::transpose, &GraphGrower::reshape,   &GraphGrower::slice,
                                      &GraphGrower::split,     &GraphGrower::concat,    &GraphGrower::pad};
    static constexpr std::array dynamicMoves{&GraphGrower::branch, &GraphGrower::loop, &GraphGrower::filter,
                                             &GraphGrower::rank};
    while (m_nodes < nodes) {
      constexpr std::int64_t largest = 20'000;
      if (m_flow == Flow::Dynamic && chance(4)) (this->*dynamicMoves[below(dynamicMoves.size())])(pick());
      const Edge x = pick();
      (this->*(elementCount(x.extents) > largest ? &GraphGrower::slice : moves[below(moves.size())]))(x);
    }
    std::vector<std::string> outputs;
    for (const Edge& edge : m_edges) {
      if (edge.name.starts_with('t') && (!std::ranges::contains(m_read, edge.name) || chance(10)))
        outputs.push_back(declaration(edge));
    }
    const auto list = [](const std::vector<std::string>& items) { return joined(items, ", ", std::identity()); };
    return formatted("random ({}) => ({})\n{}{{\n{}}}", list(m_inputs), list(outputs),
                     m_weights.empty() ? "" : "<" + list(m_weights) + ">\n", m_body);
  }

 private:
  struct Edge {
    std::string name;
    Extents extents;
  };

  std::size_t below(std::size_t limit) { return m_engine() % limit; }
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(below(most - least + 1));
  }
  bool chance(std::size_t oneIn) { return below(oneIn) == 0; }
  std::int64_t oneOf(const Extents& choices) { return choices[below(choices.size())]; }
  const char* nameAmong(std::initializer_list<const char*> choices) { return choices.begin()[below(choices.size())]; }

  static std::string declaration(const Edge& edge) {
    return formatted("float{} {}", toString(edge.extents), edge.name);
  }

  /// Mostly the latest, so that chains form.
  Edge pick() { return chance(4) ? m_edges[below(m_edges.size())] : m_edges.back(); }

  Edge addInput(const Extents& extents) {
    m_inputs.push_back(declaration(m_edges.emplace_back(formatted("x{}", m_inputs.size()), extents)));
    return m_edges.back();
  }

  std::string weight(const Extents& extents, double spread = 1, double centre = 0) {
    std::string elements;
    for (std::int64_t i = 0; i < elementCount(extents); ++i) {
      elements += formatted("{}{:.4f}", i == 0 ? "" : ",",
                            centre + (spread * static_cast<double>(between(-1000, 1000)) / 1000));
    }
    const Edge edge{formatted("w{}", m_weights.size()), extents};
    m_weights.push_back(formatted("{} = {{{}}}", declaration(edge), elements));
    return edge.name;
  }

  std::string integers(const Extents& values) {
    const std::string name = formatted("w{}", m_weights.size());
    m_weights.push_back(formatted("int64[{}] {} = {{{}}}", values.size(), name,
                                  joined(values, ",", [](auto n) { return std::to_string(n); })));
    return name;
  }

  Edge addNode(const std::string& op, const std::vector<std::string>& inputs, const std::vector<Extents>& results) {
    std::vector<std::string> names;
    names.reserve(results.size());
    for (const Extents& extents : results)
      names.push_back(m_edges.emplace_back(formatted("t{}", m_edges.size()), extents).name);
    m_body +=
        formatted("  {} = {}({})\n", joined(names, ", ", std::identity()), op, joined(inputs, ", ", std::identity()));
    m_read.append_range(inputs);
    ++m_nodes;
    return m_edges.back();
  }

  void activate(const Edge& x) {
    addNode(nameAmong({"Relu", "Relu", "Sigmoid", "Tanh", "Erf", "Neg", "Abs", "HardSwish", "LeakyRelu<alpha=0.1>",
                       "Softplus", "Identity"}),
            {x.name}, {x.extents});
  }

  /// With another value of the same extents, which makes diamonds.
  void combine(const Edge& x) {
    std::vector<Edge> alike;
    std::ranges::copy_if(m_edges, std::back_inserter(alike),
                         [&](const Edge& e) { return e.extents == x.extents && e.name != x.name; });
    const Edge other = alike.empty() ? addInput(x.extents) : alike[below(alike.size())];
    // Scaled first, so that a value and its negation do not cancel.
    const Edge scaled = addNode("Mul", {other.name, weight({1}, 0.1, 0.5)}, {x.extents});
    addNode(nameAmong({"Add", "Add", "Sub", "Mul", "Max", "Min"}), {x.name, scaled.name}, {x.extents});
  }

  void broadcast(const Edge& x) {
    Extents extents(x.extents.begin() + between(1, 3), x.extents.end());
    for (std::int64_t& extent : extents) extent = chance(2) ? 1 : extent;
    const char* op = nameAmong({"Add", "Sub", "Mul", "Div"});
    addNode(op, {x.name, weight(extents, 0.5, 1)}, {x.extents});
  }

  /// Kernel, stride and padding along both spatial axes; adds the sizes to `kernel` and to the output's `extents`.
  std::string window(const Edge& x, Extents& kernel, Extents& extents) {
    Extents strides;
    Extents pads(4);
    for (const std::size_t axis : {0, 1}) {
      const std::int64_t taps = kernel.emplace_back(std::min(oneOf({1, 2, 3, 3}), x.extents[axis + 2] + 1));
      pads[axis] = between(taps > x.extents[axis + 2] ? 1 : 0, taps / 2);
      pads[axis + 2] = chance(4) ? between(0, taps / 2) : pads[axis];
      extents.push_back(
          ((x.extents[axis + 2] + pads[axis] + pads[axis + 2] - taps) / strides.emplace_back(oneOf({1, 1, 2}))) + 1);
    }
    return formatted("kernel_shape={}, strides={}, pads={}", toString(kernel), toString(strides), toString(pads));
  }

  void convolve(const Edge& x) {
    const std::int64_t channels = x.extents[1];
    const std::int64_t groups = oneOf({1, 1, 1, channels, channels % 2 == 0 ? 2 : 1});
    Extents extents{x.extents[0], groups * (groups == 1 ? oneOf({1, 4, 7, 16, 21}) : oneOf({1, 1, 3}))};
    Extents kernel;
    const std::string attributes = window(x, kernel, extents);
    kernel.insert(kernel.begin(), {extents[1], channels / groups});
    std::vector inputs{x.name, weight(kernel, spreadFor(elementCount(kernel) / kernel[0]))};
    if (!chance(3)) inputs.push_back(weight({extents[1]}));
    addNode(formatted("Conv<{}, group={}>", attributes, groups), inputs, {extents});
  }

  void upsample(const Edge& x) {
    const std::int64_t channels = oneOf({2, 5});
    const std::int64_t taps = oneOf({2, 3});
    const Extents extents{x.extents[0], channels, (2 * x.extents[2]) + taps - 2, (2 * x.extents[3]) + taps - 2};
    addNode("ConvTranspose<strides=[2,2]>",
            {x.name, weight({x.extents[1], channels, taps, taps}, spreadFor(x.extents[1])), weight({channels})},
            {extents});
  }

  void pool(const Edge& x) {
    Extents kernel;
    Extents extents{x.extents[0], x.extents[1]};
    const std::string attributes = window(x, kernel, extents);
    const char* op = nameAmong({"MaxPool<", "AveragePool<", "AveragePool<count_include_pad=1, "});
    addNode(op + attributes + ">", {x.name}, {extents});
  }

  static double spreadFor(std::int64_t terms) { return std::sqrt(3 / static_cast<double>(terms)); }

  void multiply(const Edge& x) {
    Extents extents = x.extents;
    if (chance(3) && extents[2] < 32) {
      const Edge bounded = addNode("Tanh", {x.name}, {extents});
      const Edge turned =
          addNode("Transpose<perm=[0,1,3,2]>", {bounded.name}, {{extents[0], extents[1], extents[3], extents[2]}});
      const Edge scaled =
          addNode("Mul", {bounded.name, weight({1}, 0, 1 / static_cast<double>(extents[3]))}, {extents});
      extents[3] = extents[2];
      addNode("MatMul", {scaled.name, turned.name}, {extents});
      return;
    }
    extents[3] = oneOf({1, 6, 16, 35});
    addNode("MatMul", {x.name, weight({x.extents[3], extents[3]}, spreadFor(x.extents[3]))}, {extents});
  }

  /// Often put back against its source, as in a gate or a normalization.
  void reduce(const Edge& x) {
    const std::vector<Extents> choices{{1}, {2}, {3}, {2, 3}, {0, 2}};
    const Extents& axes = choices[below(choices.size())];
    Extents extents = x.extents;
    for (const std::int64_t axis : axes) extents[axis] = 1;
    const char* op = nameAmong({"ReduceMean", "ReduceMean", "ReduceMax", "ReduceMin"});
    const Edge reduced = addNode(op, {x.name, integers(axes)}, {extents});
    if (chance(2)) addNode("Add", {x.name, reduced.name}, {x.extents});
  }

  void normalize(const Edge& x) {
    const Extents channels{x.extents[1]};
    const Extents row{x.extents[3]};
    switch (below(3)) {
      case 0: addNode(formatted("Softmax<axis={}>", between(1, 3)), {x.name}, {x.extents}); break;
      case 1:
        addNode("LayerNormalization<epsilon=0.1>", {x.name, weight(row, 0.5, 1), weight(row)}, {x.extents});
        break;
      default:
        addNode("BatchNormalization",
                {x.name, weight(channels), weight(channels), weight(channels), weight(channels, 0.5, 1)}, {x.extents});
    }
  }

  void transpose(const Edge& x) {
    const std::vector<Extents> choices{{0, 2, 3, 1}, {0, 3, 1, 2}, {0, 2, 1, 3}, {0, 1, 3, 2}};
    const Extents& permutation = choices[below(choices.size())];
    Extents extents;
    for (const std::int64_t axis : permutation) extents.push_back(x.extents[axis]);
    addNode(formatted("Transpose<perm={}>", toString(permutation)), {x.name}, {extents});
  }

  /// Moves a factor from one axis to another.
  void reshape(const Edge& x) {
    Extents extents = x.extents;
    const std::int64_t from = between(1, 3);
    const std::int64_t factor = std::gcd(extents[from], oneOf({6, 10, 21, 0}));
    extents[from] /= factor;
    extents[between(1, 3)] *= factor;
    addNode("Reshape", {x.name, integers(extents)}, {extents});
  }

  void slice(const Edge& x) {
    const std::int64_t axis = between(1, 3);
    const std::int64_t size = x.extents[axis];
    const std::int64_t step = oneOf({1, 1, 2, -1});
    const std::int64_t start = step > 0 ? between(0, size / 2) : between(size / 2, size - 1);
    Extents extents = x.extents;
    extents[axis] = step > 0 ? (size - start + step - 1) / step : start + 1;
    addNode("Slice", {x.name, integers({start}), integers({step * 1'000'000}), integers({axis}), integers({step})},
            {extents});
  }

  void split(const Edge& x) {
    const std::int64_t axis = between(1, 3);
    if (x.extents[axis] < 2) return;
    std::vector parts{x.extents, x.extents};
    parts[0][axis] = between(1, x.extents[axis] - 1);
    parts[1][axis] -= parts[0][axis];
    addNode(formatted("Split<axis={}>", axis), {x.name, integers({parts[0][axis], parts[1][axis]})}, parts);
  }

  void concat(const Edge& x) {
    const std::int64_t axis = oneOf({1, 1, 2, 3});
    std::vector inputs{x.name};
    Extents extents = x.extents;
    for (const Edge& edge : m_edges) {
      Extents others = edge.extents;
      others[axis] = x.extents[axis];
      if (others != x.extents || inputs.size() == 3 || (edge.name == x.name && inputs.size() > 1)) continue;
      inputs.push_back(edge.name);
      extents[axis] += edge.extents[axis];
    }
    addNode(formatted("Concat<axis={}>", axis), inputs, {extents});
  }

  void pad(const Edge& x) {
    const Extents pads{0, 0, between(0, 2), between(0, 2), 0, 0, between(0, 1), between(0, 1)};
    Extents extents = x.extents;
    for (const std::size_t axis : {2, 3}) extents[axis] += pads[axis] + pads[axis + 4];
    addNode(chance(3) ? R"(Pad<mode="edge">)" : "Pad", {x.name, integers(pads)}, {extents});
  }

  /// Bools, from an input of their own, so that rounding cannot change them.
  std::string coins(const Extents& extents) {
    const Edge input{formatted("x{}", m_inputs.size()), extents};
    m_inputs.push_back(declaration(input));
    m_body += formatted("  {0}_up = Greater({0}, {1})\n", input.name, weight({1}, 0));
    return input.name + "_up";
  }

  void branch(const Edge& x) {
    const std::string shape = toString(x.extents);
    addNode(formatted("If<then_branch = yes () => (float{0} a{1}) {{ a{1} = Tanh({2}) }}, "
                      "else_branch = no () => (float{0} b{1}) {{ b{1} = Mul({2}, {3}) }}>",
                      shape, m_nodes, x.name, weight({x.extents[3]}, 0.5, 1)),
            {coins({1})}, {x.extents});
    m_read.push_back(x.name);
  }

  void loop(const Edge& x) {
    const std::string matrix = weight({x.extents[3], x.extents[3]}, spreadFor(x.extents[3]));
    addNode(
        formatted("Loop<body = turn (int64[1] i{0}, bool[1] c{0}, float{1} s{0}) => (bool[1] d{0}, float{1} u{0}) "
                  "{{ d{0} = Identity(c{0})  p{0} = MatMul(s{0}, {2})  q{0} = Add(p{0}, {3})  u{0} = Sigmoid(q{0}) }}>",
                  m_nodes, toString(x.extents), matrix, x.name),
        {integers({between(0, 3)}), coins({1}), x.name}, {x.extents});
  }

  /// Sums over some of an axis, or none of it.
  void filter(const Edge& x) {
    const std::int64_t axis = between(1, 3);
    const std::string kept = coins({x.extents[axis]});
    m_body += formatted("  {0}_at = NonZero({0})\n  {0}_list = Squeeze({0}_at, {1})\n", kept, integers({0}));
    m_body +=
        formatted("  {0}_some = Gather<axis={1}>({2}, {0}_list)\n  {0}_size = Abs({0}_some)\n", kept, axis, x.name);
    Extents extents = x.extents;
    extents[axis] = 1;
    addNode("ReduceSum", {kept + "_size", integers({axis})}, {extents});
    m_read.push_back(x.name);
  }

  void rank(const Edge& x) {
    const std::int64_t axis = between(1, 3);
    Extents extents = x.extents;
    extents[axis] = between(1, extents[axis]);
    const std::string best = formatted("best{}", m_nodes);
    m_body += formatted("  {0}, {0}_at = TopK<axis={1}>({2}, {3})\n", best, axis, x.name, integers({extents[axis]}));
    addNode("Identity", {best}, {extents});
    m_read.push_back(x.name);
  }

  std::mt19937_64 m_engine;
  Flow m_flow;

  std::vector<Edge> m_edges;
  std::vector<std::string> m_inputs;
  std::vector<std::string> m_weights;
  std::vector<std::string> m_read;
  std::string m_body;
  int m_nodes = 0;
};

}  // namespace

std::string randomGraph(std::uint64_t seed, int nodes, Flow flow) { return GraphGrower(seed, flow).grow(nodes); }

}  // namespace fusescope::test
