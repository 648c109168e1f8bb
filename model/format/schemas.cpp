#include "model/format/schemas.h"

#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <array>

#include "model/analysis/operator_docs.h"
#include "model/format/protos.h"
#include "model/letter_case.h"

namespace fusescope {
namespace format {
namespace {

bool isOnnxDomain(const std::string& domain) { return domain.empty() || domain.starts_with("ai.onnx."); }

const onnx::OpSchema* schemaOf(const Model& model, const Node& node) {
  const auto opset = model.opsets.find(node.domain);
  if (!isOnnxDomain(node.domain) || opset == model.opsets.end()) return nullptr;
  return onnx::OpSchemaRegistry::Schema(node.op, static_cast<int>(opset->second), node.domain);
}

/// The inputs of a node, as ONNX's inference takes them.
struct SchemaInputs {
  std::map<std::string, onnx::TypeProto> types;
  std::map<std::string, onnx::TensorProto> tensors;
  std::map<std::string, Dim> sizes;  ///< by the text that stands for them

  void add(const Value& value) {
    constexpr std::int64_t longestList = 128;
    constexpr std::int64_t mostAxes = 1 << 16;
    store(value.type, types[value.name]);
    // ONNX may take a list of integers for a shape, and make an axis for each. So a long one's length goes as a name.
    const Extents extents = value.type.extents().value_or(Extents());
    if (!isFloat(value.type.element) && extents.size() == 1 && extents[0] > mostAxes)
      types[value.name].mutable_tensor_type()->mutable_shape()->mutable_dim(0)->set_dim_param(
          std::to_string(extents[0]));
    if (const Tensor* constant = value.constant(); constant && constant->size() <= longestList)
      store(*constant, tensors[value.name]);
    for (const Dim& size : value.type.shape.value_or(Shape())) sizes[size.toString()] = size;
  }

  template <class Pointer, class Map>
  static auto pointersTo(Map& map) {
    std::unordered_map<std::string, Pointer> pointers;
    for (auto& [name, message] : map) pointers[name] = &message;
    return pointers;
  }
};

bool hasBody(const onnx::OpSchema& schema) { return schema.HasFunction() || schema.HasContextDependentFunction(); }

/// Absent if the schema has none for this call.
std::optional<onnx::FunctionProto> functionOf(const onnx::OpSchema& schema, int opset, const onnx::NodeProto& call,
                                              const std::vector<onnx::TypeProto>& inputTypes) {
  if (const onnx::FunctionProto* fixed = schema.HasFunction() ? schema.GetFunction(opset) : nullptr) return *fixed;
  onnx::FunctionProto built;
  if (!schema.BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(call, inputTypes), built, opset))
    return {};
  return built;
}

std::vector<OperatorDocs::Parameter> parametersOf(const std::vector<onnx::OpSchema::FormalParameter>& formals) {
  std::vector<OperatorDocs::Parameter> parameters;
  parameters.reserve(formals.size());
  for (const auto& formal : formals) {
    parameters.push_back({formal.GetName(), formal.GetDescription(), formal.GetOption() == onnx::OpSchema::Optional,
                          formal.GetOption() == onnx::OpSchema::Variadic});
  }
  return parameters;
}

std::vector<TypedPort> portsOfFormals(const std::vector<onnx::OpSchema::FormalParameter>& formals, std::size_t count) {
  using enum ElementType;
  static constexpr auto spellings = std::to_array<std::pair<std::string_view, ElementType>>(
      {{"tensor(float)", Float32}, {"tensor(float16)", Float16}, {"tensor(bfloat16)", BFloat16}});
  std::vector<TypedPort> ports(count);
  for (std::size_t slot = 0; slot < count && !formals.empty(); ++slot) {
    const auto& formal = formals[std::min(slot, formals.size() - 1)];  // the last may stand for any number
    ports[slot].variable = formal.GetTypeStr();
    for (const auto& [spelling, type] : spellings) {
      if (std::ranges::contains(formal.GetTypes(), spelling, [](const std::string* name) { return *name; }))
        ports[slot].floats.push_back(type);
    }
  }
  return ports;
}

}  // namespace

std::optional<TypedPorts> typedPortsOf(const Node& node, int opset) {
  const onnx::OpSchema* schema = node.domain.empty() ? onnx::OpSchemaRegistry::Schema(node.op, opset) : nullptr;
  if (!schema) return std::nullopt;
  return TypedPorts{portsOfFormals(schema->inputs(), node.inputs.size()),
                    portsOfFormals(schema->outputs(), node.outputs.size())};
}

std::vector<TensorType> resultTypesBySchema(const Model& model, const Graph& graph, const Node& node) {
  std::vector<TensorType> results(node.outputs.size());
  // ONNX's functions expect what a checked model gives them.
  const auto isTyped = [&](ValueId input) {
    return input == none ||
           (graph.values[input].type.element != ElementType::Unknown && graph.values[input].type.shape);
  };
  const onnx::OpSchema* schema = std::ranges::all_of(node.inputs, isTyped) ? schemaOf(model, node) : nullptr;
  if (!schema || !schema->has_type_and_shape_inference_function()) return results;
  // Its result is no tensor, and ONNX divides by its sizes unchecked.
  if (node.is("SplitToSequence")) return results;
  try {
    onnx::NodeProto proto;
    store(graph, node, proto, Detail::Outline);
    schema->Verify(proto);
    SchemaInputs inputs;
    for (const ValueId input : node.inputs) {
      if (input != none) inputs.add(graph.values[input]);
    }
    const onnx::ShapeInferenceOptions options;
    onnx::shape_inference::InferenceContextImpl context(
        proto, SchemaInputs::pointersTo<onnx::TypeProto*>(inputs.types),
        SchemaInputs::pointersTo<const onnx::TensorProto*>(inputs.tensors), {}, options);
    schema->GetTypeAndShapeInferenceFunction()(context);
    for (std::size_t slot = 0; slot < results.size(); ++slot) {
      TensorType& type = results[slot] = typeOf(*context.getOutputType(slot));
      if (!type.shape) continue;
      for (Dim& size : *type.shape) size = size.name() ? inputs.sizes[size.toString()] : size;
    }
  } catch (const std::exception&) {
    results.assign(results.size(), {});  // findProblems says what is wrong with the node
  }
  return results;
}

GraphPtr standardBodyOf(const Model& model, const Graph& graph, const Node& node) {
  const onnx::OpSchema* schema = schemaOf(model, node);
  if (!schema || !hasBody(*schema)) return nullptr;
  std::vector<onnx::TypeProto> types(node.inputs.size());
  for (std::size_t slot = 0; slot < types.size(); ++slot) {
    if (node.inputs[slot] != none) store(graph.values[node.inputs[slot]].type, types[slot]);
  }
  onnx::NodeProto call;
  store(graph, node, call, Detail::Whole);
  std::optional<onnx::FunctionProto> function;
  try {
    schema->Verify(call);
    function = functionOf(*schema, static_cast<int>(model.opsets.at(node.domain)), call, types);
  } catch (const std::exception& error) {
    throw node.error(firstLineOf(error));
  }
  if (!function) return nullptr;
  for (const auto& [name, attribute] : schema->attributes()) {
    if (attribute.default_value.has_type()) *function->add_attribute_proto() = attribute.default_value;
  }
  return bodyOfCall(*function, call, node);
}

std::vector<StandardOperator> standardOperators() {
  std::vector<StandardOperator> operators;
  for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas())
    operators.push_back({schema.domain(), schema.Name(), hasBody(schema)});
  return operators;
}

std::optional<std::string> schemaViolation(const Model& model, const Graph& graph, const Node& node) {
  const auto opset = model.opsets.find(node.domain);
  if (opset == model.opsets.end()) return formatted("the model does not import its domain, '{}'", node.domain);
  // ONNX Runtime writes that one of its own operators as if it were standard.
  if (node.function || !isOnnxDomain(node.domain) || node.is("SimplifiedLayerNormalization")) return std::nullopt;
  const onnx::OpSchema* schema = schemaOf(model, node);
  if (!schema) return formatted("ONNX has no such operator at opset {}", opset->second);
  try {
    onnx::NodeProto proto;
    store(graph, node, proto, Detail::Outline);
    schema->Verify(proto);
    return std::nullopt;
  } catch (const std::exception& error) {
    return firstLineOf(error);
  }
}

}  // namespace format

std::optional<OperatorDocs> operatorDocs(const Model& model, const Node& node) {
  const onnx::OpSchema* schema = format::schemaOf(model, node);
  // A rewrite may have made an operator that is newer than the model.
  if (!schema && node.domain.empty()) schema = onnx::OpSchemaRegistry::Schema(node.op);
  if (!schema) return std::nullopt;
  OperatorDocs docs{.sinceOpset = schema->SinceVersion(),
                    .description = schema->doc() ? schema->doc() : "",
                    .inputs = format::parametersOf(schema->inputs()),
                    .outputs = format::parametersOf(schema->outputs())};
  docs.description.erase(0, docs.description.find_first_not_of(" \n"));
  for (const auto& [name, attribute] : schema->attributes()) {
    const std::string type = lowerCased(onnx::AttributeProto_AttributeType_Name(attribute.type));
    auto& entry = docs.attributes.emplace_back(name, type, attribute.description, attribute.required);
    if (attribute.default_value.has_type()) entry.byDefault = format::attributeOf(attribute.default_value);
  }
  std::ranges::sort(docs.attributes, {}, &OperatorDocs::AttributeDocs::name);
  return docs;
}

}  // namespace fusescope
