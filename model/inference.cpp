#include "model/inference.h"

#include <algorithm>

#include "model/format/schemas.h"
#include "model/lowering.h"
#include "model/node_parts.h"
#include "model/numeric.h"
#include "model/ops/control_flow.h"
#include "model/ops/coverage.h"
#include "model/ops/host.h"
#include "model/ops/operator.h"
#include "model/sorting.h"

namespace fusescope {
namespace {

using Severity = Problem::Severity;

/// Inference gives up on a longer shape, so that each node takes a bounded time.
constexpr std::size_t longestShape = 128;

bool isSmall(const Tensor* tensor) { return tensor && tensor->size() <= ops::smallTensor; }

void forget(Value& value) {
  value.type = {};
  value.inferred.reset();
  value.symbolic.reset();
}

/// Gives a value what is known of another that it stands for. A large weight stays with its own graph.
void mirror(Value& value, const Value& source) {
  forget(value);
  value.type = source.type;
  value.symbolic = source.symbolic;
  if (isSmall(source.constant())) value.inferred = *source.constant();
}

/// Takes from the file's declaration what could not be worked out.
void complete(TensorType& type, const TensorType& declared) {
  if (type.element == ElementType::Unknown) type.element = declared.element;
  if (type.containers.empty() && !type.shape) type.containers = declared.containers;
  if (!declared.shape || !type.containers.empty()) return;
  if (!type.shape) type.shape.emplace(declared.shape->size());
  if (type.shape->size() != declared.shape->size()) return;
  std::ranges::transform(*type.shape, *declared.shape, type.shape->begin(), [](const Dim& own, const Dim& stated) {
    // ONNX's own inference numbers its unknown sizes.
    return own.isKnown() || stated.name().value_or("").starts_with("unk__") ? own : stated;
  });
}

bool conflict(const TensorType& a, const TensorType& b) {
  if (a.element != b.element && a.element != ElementType::Unknown && b.element != ElementType::Unknown) return true;
  return a.shape && b.shape && !std::ranges::equal(*a.shape, *b.shape, std::not_fn(ops::differ));
}

/// Puts every node of an expansion, those in its bodies too, down to the node that it defines.
Graph attributedTo(const Node& owner, Graph graph, int& count) {
  for (Node& node : graph.nodes) {
    node.name = owner.name;
    node.origins = owner.origins;
    node.role = formatted("{}{}{}", owner.role, node.op, count++);
    for (GraphPtr* body : attributeBodiesOf(node))
      *body = std::make_shared<const Graph>(attributedTo(owner, **body, count));
  }
  return graph;
}

bool bringsItsBodies(const Node& node) { return node.function || ops::isControlFlow(node); }

enum class DeclaredSizes : std::uint8_t { Trusted, Ignored };

/// Infers one graph in place, node by node. Its inputs and what it captures already have their types.
class GraphInference {
 public:
  GraphInference(const Model& model, Graph& graph, std::vector<Problem>& problems, DeclaredSizes sizes)
      : m_model(model), m_opset(model.opset()), m_graph(graph), m_problems(problems), m_sizes(sizes) {}

  void inferNode(Node& node) {
    node.expansion = nullptr;
    try {
      if (const ops::Operator* op = ops::findOperator(node)) {
        inferOperator(*op, node);
      } else if (const GraphPtr body =
                     bringsItsBodies(node) ? nullptr : format::standardBodyOf(m_model, m_graph, node)) {
        inferExpansion(node, *body);
      } else if (!node.bodies().empty()) {
        inferControlFlow(node);
      } else {
        inferUnsupported(node);
      }
    } catch (const Error& error) {
      // An error that does not name the node came from reading a weight, and will come again if that is needed.
      const bool isOwn = error.node() || node.origins.empty();
      report(isOwn ? Severity::Invalid : Severity::Warning, isOwn ? error : node.error(error.what()));
    }
  }

  void run() {
    sortNodes(m_graph);
    m_given.resize(m_graph.values.size());
    for (const ValueId input : m_graph.inputs) m_given[input] = true;
    for (Value& value : m_graph.values) {
      if (value.weight) value.type = {value.weight->type(), ops::shapeOf(value.weight->extents())};
      if (value.producer != none) forget(value);
    }
    for (NodeId id = 0; id < std::ssize(m_graph.nodes); ++id) {
      Node& node = m_graph.nodes[id];
      checkSources(node, id);
      inferNode(node);
      applyDeclarations(node);
    }
    for (const ValueId output : m_graph.outputs) {
      if (!isDangling(output)) continue;
      m_problems.push_back({.message = formatted("nothing computes the output '{}'", m_graph.values[output].name),
                            .fromInference = true});
    }
  }

 private:
  void report(Severity severity, const Error& error) {
    m_problems.push_back({severity, error.what(), error.node(), true});
  }

  [[nodiscard]] bool isDangling(ValueId id) const {
    const Value& value = m_graph.values[id];
    return value.producer == none && !value.constant() && !value.captured && !m_given[id];
  }

  void checkSources(const Node& node, NodeId id) {
    for (const ValueId input : sourcesOf(node)) {
      const Value& value = m_graph.values[input];
      if (isDangling(input))
        report(Severity::Invalid, node.error(formatted("nothing computes its input '{}'", value.name)));
      if (value.producer >= id)
        report(Severity::Invalid, node.error(formatted("its input '{}' closes a cycle", value.name)));
    }
  }

  template <class Visit>
  void forEachResult(const Node& node, Visit visit) {
    for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
      if (node.outputs[slot] != none) visit(m_graph.values[node.outputs[slot]], slot);
    }
  }

  void inferOperator(const ops::Operator& op, const Node& node) {
    ops::Inference call(m_graph, node, m_opset);
    ops::inferResults(op, call);
    forEachResult(node, [&](Value& value, std::size_t slot) {
      value.type = call.resultType(slot);
      if (value.type.shape && value.type.shape->size() > longestShape) value.type.shape.reset();
    });
    if (!call.gives(0)) return;
    Value& first = m_graph.values[node.outputs[0]];
    if (node.is("Constant") && first.type.shape) {
      first.inferred = ops::constantOf(call);
    } else if (const auto obstacle = ops::typeObstacle(op, m_graph, node)) {
      report(Severity::Unsupported, node.error(*obstacle));
    } else {
      if (op.follow) followElements(op, call, first);
      if (!first.inferred && !ops::isRandom(node)) evaluateIfSmall(node);
    }
  }

  static void followElements(const ops::Operator& op, const ops::Inference& call, Value& result) {
    using enum ElementType;
    const ElementType element = result.type.element;
    if (element != Int64 && element != Int32 && element != Bool) return;
    const auto extents = result.type.extents();
    if (!extents || elementCount(*extents) > ops::smallList) return;
    ops::Dims dims = op.follow(call);
    if (!dims || std::ssize(*dims) != elementCount(*extents)) return;
    if (const auto numbers = ops::numbersOf(*dims)) {
      result.inferred = tensorOfIntegers(element, *extents, *numbers);
    } else if (std::ranges::any_of(*dims, &Dim::isKnown)) {
      result.symbolic = std::move(dims);
    }
  }

  void evaluateIfSmall(const Node& node) {
    const auto isSmallConstant = [&](ValueId id) { return id == none || isSmall(m_graph.values[id].constant()); };
    const auto isSmallResult = [&](ValueId id) {
      const auto extents = id == none ? Extents() : m_graph.values[id].type.extents();
      return extents && elementCount(*extents) <= ops::smallTensor;
    };
    if (!std::ranges::all_of(node.inputs, isSmallConstant)) return;
    // No shape comes from a quantized matrix, and kernels want to find its integers.
    if (node.op == "DequantizeLinear" && node.input(0) != none &&
        m_graph.values[node.input(0)].constant()->extents().size() > 1)
      return;
    try {
      if (ops::runsOnHost(m_graph, node)) {
        computeIfSmall(node);
        return;
      }
      if (!std::ranges::all_of(node.outputs, isSmallResult)) return;
      // With its inputs computed now, reading a result never sets off a long chain of others.
      for (const ValueId id : node.inputs) {
        if (id != none && m_graph.values[id].inferred) std::ignore = m_graph.values[id].constant()->bytes();
      }
      const std::vector<Tensor> results = evaluateNode(m_graph, node, m_opset);
      forEachResult(node, [&](Value& value, std::size_t slot) { value.inferred = results[slot]; });
    } catch (const Error&) {
      return;  // lowering says why, if the model is ever run
    }
  }

  /// A shape that depends on the data, such as a NonZero's, is known once the data is.
  void computeIfSmall(const Node& node) {
    bool suits = true;
    forEachResult(node, [&](const Value& value, std::size_t /*slot*/) {
      suits = suits && value.type.containers.empty() &&
              elementCount(value.type.extents().value_or(Extents())) <= ops::smallTensor;
    });
    if (!suits) return;
    std::vector<Tensor> inputs;
    inputs.reserve(node.inputs.size());
    for (const ValueId id : node.inputs) inputs.push_back(id == none ? Tensor() : *m_graph.values[id].constant());
    const std::vector<Tensor> results = ops::computeOnHost(m_graph, node, m_opset, inputs);
    forEachResult(node, [&](Value& value, std::size_t slot) {
      value.type = {results[slot].type(), ops::shapeOf(results[slot].extents())};
      value.inferred = results[slot];
    });
  }

  void inferExpansion(Node& node, const Graph& body) {
    int count = 0;
    Graph graph = attributedTo(node, body, count);
    // A body lists every input and output that the operator can have, even those that it leaves undefined.
    if (graph.inputs.size() < node.inputs.size() || graph.outputs.size() < node.outputs.size())
      throw node.error("it has more inputs or outputs than its definition");
    graph.outputs.resize(node.outputs.size());
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
      if (node.inputs[slot] != none) mirror(graph.values[graph.inputs[slot]], m_graph.values[node.inputs[slot]]);
    }
    std::vector<Problem> problems;
    GraphInference(m_model, graph, problems, m_sizes).run();
    for (const Problem& problem : problems) {
      if (problem.severity != Severity::Warning && problem.node)
        report(problem.severity, node.error("in its definition, " + problem.message));
    }
    // ONNX may know more of the results than follows from the body.
    const std::vector<TensorType> stated = format::resultTypesBySchema(m_model, m_graph, node);
    forEachResult(node, [&](Value& value, std::size_t slot) {
      mirror(value, graph.values[graph.outputs[slot]]);
      complete(value.type, stated[slot]);
    });
    node.expansion = std::make_shared<const Graph>(std::move(graph));
  }

  void inferUnsupported(const Node& node) {
    const std::string domain = node.domain.empty() ? "" : formatted(" (of the domain '{}')", node.domain);
    report(Severity::Unsupported, node.error(formatted("this operator{} is not supported", domain)));
    if (!node.bodies().empty()) return;
    const std::vector<TensorType> types = format::resultTypesBySchema(m_model, m_graph, node);
    forEachResult(node, [&](Value& value, std::size_t slot) { value.type = types[slot]; });
  }

  GraphPtr inferBody(const Node& node, const Graph& body, std::vector<Problem>& problems) {
    Graph graph = body;
    for (std::size_t slot = 0; slot < graph.inputs.size(); ++slot) {
      Value& input = graph.values[graph.inputs[slot]];
      forget(input);
      // They pair up, except in the Scan of opset 8.
      if (graph.inputs.size() == node.inputs.size()) input.type = ops::iterationInputType(m_graph, node, slot);
      if (input.declared) completeByDeclaration(input.type, *input.declared);
    }
    for (const auto& [inside, outside] : ops::bindingsOf(m_graph, node, body))
      mirror(graph.values[inside], m_graph.values[outside]);
    GraphInference(m_model, graph, problems, m_sizes).run();
    return std::make_shared<const Graph>(std::move(graph));
  }

  void inferControlFlow(Node& node) {
    const std::optional<bool> condition = ops::knownCondition(m_graph, node);
    const GraphPtr skipped = condition ? ops::branchOf(node, !*condition) : nullptr;
    std::vector<Problem> harmless;  // those of a branch that is never taken
    for (GraphPtr* body : attributeBodiesOf(node))
      *body = inferBody(node, **body, *body == skipped ? harmless : m_problems);
    if (node.function) node.function = inferBody(node, *node.function, m_problems);

    const GraphPtr taken = condition ? ops::branchOf(node, *condition) : node.function;
    if (taken && taken->outputs.size() < node.outputs.size()) throw node.error("it has more outputs than its body");
    forEachResult(node, [&](Value& value, std::size_t slot) {
      if (taken) {
        mirror(value, taken->values[taken->outputs[slot]]);
      } else {
        value.type = ops::controlResultType(m_graph, node, slot);
      }
    });
    if (!bringsItsBodies(node)) inferUnsupported(node);
  }

  void applyDeclarations(const Node& node) {
    forEachResult(node, [&](Value& value, std::size_t /*slot*/) {
      if (!value.declared) return;
      if (conflict(value.type, *value.declared)) {
        report(Severity::Warning, node.error(formatted("'{}' is declared as {}, but is {}", value.name,
                                                       value.declared->toString(), value.type.toString())));
      }
      completeByDeclaration(value.type, *value.declared);
    });
  }

  void completeByDeclaration(TensorType& type, TensorType declared) const {
    if (m_sizes == DeclaredSizes::Ignored && declared.shape) std::ranges::fill(*declared.shape, Dim());
    complete(type, declared);
  }

  const Model& m_model;
  int m_opset;
  Graph& m_graph;
  std::vector<Problem>& m_problems;
  DeclaredSizes m_sizes;
  std::vector<bool> m_given;  ///< for each value, whether it is an input
};

void nameOpenDimensions(Value& input) {
  for (std::size_t axis = 0; input.type.shape && axis < input.type.shape->size(); ++axis) {
    Dim& size = (*input.type.shape)[axis];
    if (!size.isKnown()) size = Dim::symbol(formatted("{}_dim{}", input.name, axis));
  }
}

Model inferredWith(Model model, Graph graph, DeclaredSizes sizes = DeclaredSizes::Trusted) {
  std::erase_if(model.problems, [](const Problem& problem) { return problem.fromInference; });
  for (const ValueId input : graph.inputs) nameOpenDimensions(graph.values[input]);
  GraphInference(model, graph, model.problems, sizes).run();
  model.graph = std::make_shared<const Graph>(std::move(graph));
  return model;
}

/// Checks an input's extents against its type, and notes the named sizes that they give.
void bindInput(Value& input, const Extents& extents, std::map<std::string, std::int64_t>& sizes) {
  if (!input.type.containers.empty()) return;  // its items' shapes are seen in the run
  const Shape given = ops::shapeOf(extents);
  const Shape shape = input.type.shape.value_or(given);
  if (!std::ranges::equal(shape, given, std::not_fn(ops::differ)) ||
      std::ranges::any_of(extents, [](auto n) { return n < 0; })) {
    throw badInput("input '{}' has the shape {}, but {} was given", input.name, toString(shape), toString(extents));
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto name = shape[axis].name();
    if (!name || sizes.try_emplace(*name, extents[axis]).first->second == extents[axis]) continue;
    throw badInput("input '{}' was given {} for '{}', which is {} elsewhere", input.name, extents[axis], *name,
                   sizes[*name]);
  }
  input.type.shape = given;
}

void bindSizes(TensorType& type, const std::map<std::string, std::int64_t>& sizes) {
  if (!type.shape) return;
  for (Dim& size : *type.shape) size = size.bound(sizes);
}

void throwFirstProblem(const Model& model, Severity severity) {
  const auto problem = std::ranges::find(model.problems, severity, &Problem::severity);
  if (problem != model.problems.end()) throw Error(Error::Kind::BadInput, problem->message, problem->node);
}

}  // namespace

Model inferTypes(Model model) {
  Graph graph = *model.graph;
  return inferredWith(std::move(model), std::move(graph));
}

void inferNode(const Model& model, Graph& graph, Node& node) {
  std::vector<Problem> problems;  // inferring the whole model finds them again
  GraphInference(model, graph, problems, DeclaredSizes::Ignored).inferNode(node);
}

Model inferCertainTypes(Model model) {
  Graph graph = *model.graph;
  return inferredWith(std::move(model), std::move(graph), DeclaredSizes::Ignored);
}

Model specialize(const Model& model, const std::map<std::string, Extents>& inputExtents) {
  Graph graph = *model.graph;
  std::map<std::string_view, Value*> inputs;
  for (const ValueId id : graph.inputs) inputs[graph.values[id].name] = &graph.values[id];
  std::map<std::string, std::int64_t> sizes;
  for (const auto& [name, extents] : inputExtents) {
    if (!inputs.contains(name)) {
      throw badInput("the model has no input '{}'; it has {}", name,
                     joined(inputs, ", ", [](const auto& input) { return formatted("'{}'", input.first); }));
    }
    bindInput(*inputs[name], extents, sizes);
  }
  for (const auto& [name, input] : inputs) {
    bindSizes(input->type, sizes);
    if (!input->type.extents() && input->type.containers.empty())
      throw badInput("input '{}' is {}, and its open dimensions need sizes", name, input->type.toString());
  }
  for (Value& value : graph.values) {
    if (value.declared) bindSizes(*value.declared, sizes);
  }
  return inferredWith(model, std::move(graph));
}

void requireValid(const Model& model) { throwFirstProblem(model, Severity::Invalid); }

void requireRunnable(const Model& model) {
  requireValid(model);
  throwFirstProblem(model, Severity::Unsupported);
}

}  // namespace fusescope
