#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/dim.h"
#include "model/error.h"
#include "model/node_path.h"
#include "model/tensor.h"

namespace fusescope {

struct Graph;
using GraphPtr = std::shared_ptr<const Graph>;

/// Places in Graph::nodes and Graph::values.
using NodeId = int;
using ValueId = int;
/// No node, or an optional input or output that is left out.
constexpr int none = -1;

using Metadata = std::vector<std::pair<std::string, std::string>>;

/// The fields of an ONNX message that we do not interpret, serialized, so that they are written back as they were read.
struct Unparsed {
  std::string bytes;
};

struct TensorType {
  ElementType element = ElementType::Unknown;
  std::optional<Shape> shape;         ///< absent where even the rank is unknown, and for what is in containers
  std::vector<Container> containers;  ///< outermost first; empty for a plain tensor

  /// The shape, if it is all numbers.
  [[nodiscard]] std::optional<Extents> extents() const;
  /// The type of a container that holds this.
  [[nodiscard]] TensorType within(Container container) const;
  /// "float32[batch, 3, 224, 224]"
  [[nodiscard]] std::string toString() const;
};

/// An edge: an input, a weight, or a node's result.
struct Value {
  std::string name;
  TensorType type;
  /// The type as the file states it. Inference leaves it alone, so an export keeps the interface's open dimensions.
  std::optional<TensorType> declared;
  /// The elements of a weight (an initializer).
  std::optional<Tensor> weight;
  /// The elements of a result that inference could work out: a Constant's, or shape arithmetic on numbers.
  std::optional<Tensor> inferred;
  /// The elements of a small integer result in terms of named sizes, such as a Shape's.
  std::optional<std::vector<Dim>> symbolic;
  /// In a body: stands for the value of the same name in an enclosing graph.
  bool captured = false;
  /// A weight that the file also lists among the inputs.
  bool listedAsInput = false;
  Unparsed unparsed;

  NodeId producer = none;
  std::vector<NodeId> consumers;  ///< each once, those whose bodies capture it included
  bool isOutput = false;

  /// The elements, if they are the same in every run.
  [[nodiscard]] const Tensor* constant() const { return weight ? &*weight : inferred ? &*inferred : nullptr; }
};

using AttributeValue = std::variant<std::int64_t, float, std::string, Tensor, GraphPtr, std::vector<std::int64_t>,
                                    std::vector<float>, std::vector<std::string>, Unparsed>;

struct Attribute {
  std::string name;
  AttributeValue value;
};

struct Node {
  std::string name;
  std::string op;
  std::string domain;  ///< empty for standard operators
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<ValueId> captures;  ///< the values of this graph that the node's bodies read
  std::vector<Attribute> attributes;
  /// For a call of one of the model's local functions: this call's own copy of the body, with its attributes filled
  /// in. Its inputs and outputs pair up with the node's. It is drawn and run, but the file's definition is written.
  GraphPtr function;
  /// For an operator that is defined by others: those, for these types and attributes. Inference makes it. Its inputs
  /// and outputs pair up with the node's, and its nodes have the node's origins. It is run, but not drawn or written.
  GraphPtr expansion;

  Metadata metadata;
  Unparsed unparsed;

  /// The original nodes whose work this one does, the chief one first. An original node lists itself.
  std::vector<NodePath> origins;
  /// What tells a derived node from others of the same origins; empty for an original.
  std::string role;

  [[nodiscard]] bool is(std::string_view standardOp) const { return op == standardOp && domain.empty(); }
  /// The input at `slot`, or `none` if it is left out.
  [[nodiscard]] ValueId input(std::size_t slot) const { return slot < inputs.size() ? inputs[slot] : none; }
  /// Null if the attribute is absent or of another type.
  template <class T>
  [[nodiscard]] const T* find(std::string_view attribute) const {
    for (const Attribute& candidate : attributes) {
      if (candidate.name == attribute) return std::get_if<T>(&candidate.value);
    }
    return nullptr;
  }
  template <class T>
  [[nodiscard]] T attribute(std::string_view attribute, const T& otherwise) const {
    const T* value = find<T>(attribute);
    return value ? *value : otherwise;
  }
  /// The graphs among the attributes, in order, and then `function`: the bodies that a NodePath counts.
  [[nodiscard]] std::vector<GraphPtr> bodies() const;
  /// "Conv 'stem/conv1'", or "Conv #7" for a node without a name.
  [[nodiscard]] std::string label() const;
  /// An error that names this node: "Conv 'stem/conv1': <cause>".
  [[nodiscard]] Error error(std::string_view cause) const;
};

/// Something wrong with a model that does not stop it from being drawn.
struct Problem {
  enum class Severity : std::uint8_t {
    Warning,
    Unsupported,  ///< valid, but we cannot run it
    Invalid,      ///< a cycle, a dangling input, a shape conflict
  };

  Severity severity = Severity::Invalid;
  std::string message;  ///< names the node
  std::optional<NodePath> node;
  bool fromInference = false;  ///< found anew by each inferTypes
};

/// Built as a plain value, then shared as a GraphPtr and never changed. Producers come before their consumers,
/// unless there is a cycle.
struct Graph {
  std::string name;
  std::vector<Node> nodes;
  std::vector<Value> values;
  std::vector<ValueId> inputs;  ///< those that a caller must supply
  std::vector<ValueId> outputs;
  Unparsed unparsed;

  /// Sets each value's `producer`, `consumers` and `isOutput` from the nodes and outputs.
  void link();
};

/// What an ONNX file holds. Cheap to copy.
struct Model {
  GraphPtr graph;
  std::map<std::string, std::int64_t> opsets;  ///< by domain; the standard one is ""
  std::int64_t irVersion = 0;
  std::string producer;
  std::string producerVersion;
  Metadata metadata;
  Unparsed unparsed;
  std::vector<Problem> problems;

  /// The version of the standard operators.
  [[nodiscard]] int opset() const;
};

}  // namespace fusescope
