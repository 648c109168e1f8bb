#include <QTest>
#include <numeric>
#include <random>

#include "model/lowering.h"
#include "optimizer/fusion/examples.h"
#include "optimizer/fusion/switches.h"
#include "tests/optimizer/rewriting.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope {
namespace {

/// Writes a graph that is thick with what the patterns look for: views, constants and repeats, on an open dimension.
class LayoutGraph {
 public:
  explicit LayoutGraph(std::uint32_t seed) : m_random(seed) {
    Extents shape{open, 1 + below(4), 1 + below(4), 2 + below(3)};
    std::ranges::shuffle(shape, m_random);
    m_inputs = declaration({"x", shape});
    m_items.push_back({"x", shape});
    for (int step = 0; step < 16; ++step) grow(below(4) == 0 ? any() : m_items.back());
  }

  std::string text() {
    const Item other = m_items[1 + below(std::ssize(m_items) - 1)];
    const std::string also = other.name == m_items.back().name ? "" : ", " + declaration(other);
    return formatted("g ({}) => ({}{}) {{\n{}}}", m_inputs, declaration(m_items.back()), also, m_nodes);
  }

 private:
  static constexpr std::int64_t open = -1;

  struct Item {
    std::string name;
    Extents shape;
  };

  static std::string declaration(const Item& item) {
    const auto size = [](std::int64_t each) { return each == open ? "N" : std::to_string(each); };
    return formatted("float[{}] {}", joined(item.shape, ",", size), item.name);
  }

  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(m_random() % count); }
  Item any() { return m_items[below(std::ssize(m_items))]; }

  std::string node(const std::string& call) {
    m_nodes += formatted("v{} = {}\n", ++m_count, call);
    return formatted("v{}", m_count);
  }
  void add(const std::string& call, const Extents& shape) { m_items.push_back({node(call), shape}); }
  std::string list(const Extents& values) { return node(formatted("Constant<value_ints={}>()", toString(values))); }
  std::string weight(const Extents& shape) {
    const Item item{formatted("w{}", ++m_count), shape};
    m_inputs += ", " + declaration(item);
    return item.name;
  }

  void transpose(const Item& x, const Extents& order) {
    Extents shape;
    for (const std::int64_t axis : order) shape.push_back(x.shape[axis]);
    add(formatted("Transpose<perm={}>({})", toString(order), x.name), shape);
  }

  /// With a target of numbers, or one that is computed from the input's shape.
  void reshape(const Item& x, const Extents& shape) {
    const auto openAxis = std::ranges::find(x.shape, open) - x.shape.begin();
    const auto part = [&](std::int64_t size) {
      return size == open ? node(formatted("Gather({}, {})", node(formatted("Shape({})", x.name)), list({openAxis})))
                          : list({size});
    };
    const std::string target =
        below(2) == 0 ? list(shape) : node(formatted("Concat<axis=0>({})", joined(shape, ", ", part)));
    add(formatted("Reshape({}, {})", x.name, target), shape);
  }

  void combine(const Item& x) {
    std::vector<std::string> others;
    for (const Item& each : m_items) {
      if (each.shape == x.shape) others.push_back(each.name);
    }
    Extents small(x.shape.begin() + below(std::ssize(x.shape)), x.shape.end());
    for (std::int64_t& size : small) size = size == open || below(2) == 0 ? 1 : size;
    const std::string other = below(2) == 0 ? weight(small) : others[below(std::ssize(others))];
    add(formatted("{}({}, {})", std::array{"Add", "Mul", "Sub"}.at(below(3)), x.name, other), x.shape);
  }

  /// Changes an axis of a fixed size.
  void resize(const Item& x, std::int64_t axis) {
    Extents shape = x.shape;
    std::int64_t& size = shape[axis];
    const std::int64_t start = below(size);
    const std::int64_t kind = below(5);
    if (kind == 0 && size < 8) {
      size *= 2;
      add(formatted("Concat<axis={}>({}, {})", axis, x.name, below(2) == 0 ? x.name : node("Tanh(" + x.name + ")")),
          shape);
    } else if (kind == 1) {
      Extents pads(2 * shape.size());
      size += pads[axis + (below(2) * shape.size())] = 1;
      add(formatted("Pad({}, {})", x.name, list(pads)), shape);
    } else if (kind == 2 && axis + 1 == std::ssize(shape)) {
      size = 2 + below(3);
      add(formatted("MatMul({}, {})", x.name, weight({x.shape[axis], size})), shape);
    } else {
      const std::int64_t end = start + 1 + below(size - start);
      size = end - start;
      add(formatted("Slice({}, {}, {}, {})", x.name, list({start}), list({end}), list({axis})), shape);
    }
  }

  void grow(const Item x) {  // NOLINT(performance-unnecessary-value-param): the items move as they grow
    const std::int64_t rank = std::ssize(x.shape);
    const std::int64_t axis = below(rank);
    Extents shape = x.shape;
    Extents order(rank);
    std::ranges::iota(order, 0);
    const std::int64_t kind = below(12);
    if (kind < 3) {
      std::ranges::shuffle(order, m_random);
      transpose(x, below(2) == 0 && m_back.size() == order.size() ? m_back : order);
      m_back = order;
      for (std::int64_t place = 0; place < rank; ++place) m_back[order[place]] = place;
    } else if (kind == 3 && rank < 5) {
      shape.insert(shape.begin() + axis, 1);
      add(formatted("Unsqueeze({}, {})", x.name, list({axis})), shape);
    } else if (kind == 4 && axis > 0 && rank > 2 && shape[axis] != open && shape[axis - 1] != open) {
      shape[axis - 1] *= shape[axis];
      shape.erase(shape.begin() + axis);
      reshape(x, shape);
    } else if (kind == 5 && rank < 5 && shape[axis] % 2 == 0) {
      shape[axis] /= 2;
      shape.insert(shape.begin() + axis + below(2), 2);
      reshape(x, shape);
    } else if (kind == 6) {
      add(formatted("{}({})", below(2) == 0 ? "Tanh" : formatted("Softmax<axis={}>", axis), x.name), shape);
    } else if (kind == 7 && shape[axis] != open) {
      shape[axis] = 1;
      add(formatted("ReduceMean({}, {})", x.name, list({axis - rank})), shape);
    } else if (kind < 10 && shape[axis] != open) {
      resize(x, axis);
    } else {
      combine(x);
    }
  }

  std::mt19937 m_random;
  std::vector<Item> m_items;
  Extents m_back;  ///< undoes the latest Transpose
  std::string m_inputs;
  std::string m_nodes;
  int m_count = 0;
};

}  // namespace

class RandomLayoutsTest : public QObject {
  Q_OBJECT

 private slots:
  void keepTheirResultsAndSettle() {
    std::set<std::string> applied;
    const int seeds = std::max(200, qEnvironmentVariableIntValue("FUSESCOPE_SEEDS"));
    for (int seed = 0; seed < seeds; ++seed) {
      const std::string graph = LayoutGraph(seed).text();
      std::mt19937 random(seed);
      Recipe recipe;
      for (const FusionSwitch& each : fusionSwitches()) {
        if (seed % 2 == 0 && random() % 5 == 0) recipe.fusionOff.emplace(each.name);
      }
      const std::string context = graph + toJson(recipe);
      const Model model = modelFromExample(graph);
      const Rewritten rewritten = rewriteForExport(model, recipe);
      for (const std::int64_t size : {1, 3}) {
        const std::vector<Tensor> inputs = test::seededInputs(model, seed, size);
        const std::vector<Tensor> expected = evaluateModel(model, inputs);
        const std::vector<Tensor> results = evaluateModel(rewritten.model, inputs);
        for (std::size_t i = 0; i < expected.size(); ++i) {
          const auto isClose = [](double a, double b) { return std::abs(a - b) <= 1e-4 * std::max(1.0, std::abs(b)); };
          QVERIFY2(results[i].extents() == expected[i].extents() &&
                       std::ranges::equal(results[i].toDoubles(), expected[i].toDoubles(), isClose),
                   context.c_str());
        }
      }
      const QString again = test::appliedBy(rewriteForExport(rewritten.model, recipe));
      QVERIFY2(again.isEmpty(), (again.toStdString() + " in " + context).c_str());
      for (const Decision& decision : rewritten.decisions) {
        if (decision.applied) applied.insert(decision.rule);
      }
    }
    for (const char* rule :
         {"shape-folding", "reshapes", "transposes", "moved-transposes", "slices", "common-subexpressions"}) {
      QVERIFY2(applied.contains(rule), rule);
    }
  }
};

FUSESCOPE_TEST(RandomLayoutsTest)

}  // namespace fusescope

#include "random_layouts_test.moc"
