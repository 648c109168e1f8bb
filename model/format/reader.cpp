// From ONNX's messages to a Model.

#include <google/protobuf/arena.h>

#include <algorithm>
#include <charconv>
#include <tuple>
#include <unordered_map>

#include "model/distinct.h"
#include "model/format/limits.h"
#include "model/format/protos.h"
#include "model/format/signatures.h"
#include "model/format/sparse.h"
#include "model/format/text_formats.h"
#include "model/format/weight_files.h"
#include "model/format/wire.h"
#include "model/inference.h"
#include "model/onnx_file.h"
#include "model/sorting.h"

namespace fusescope {
namespace format {
namespace {

/// Calls of local functions get no body beyond these.
constexpr std::size_t deepestPath = 64;
constexpr std::int64_t mostNodesInCalls = 500'000;

template <class Entries>
Metadata metadataOf(const Entries& entries) {
  Metadata metadata;
  for (const auto& entry : entries) metadata.emplace_back(entry.key(), entry.value());
  return metadata;
}

void requireRank(std::size_t rank, const std::string& name) {
  if (rank > highestRank) throw badInput("'{}' has {} axes, and the most is {}", name, rank, highestRank);
}

/// Whether a name and a TensorType say all that the message does.
bool isPlain(const onnx::ValueInfoProto& info) {
  onnx::ValueInfoProto plain;
  plain.set_name(info.name());
  store(typeOf(info.type()), *plain.mutable_type());
  return plain.ByteSizeLong() == info.ByteSizeLong();
}

/// Replaces the attributes that refer to a function's own with the values that a call gives them.
void bindAttributes(onnx::GraphProto& graph, const std::map<std::string, const onnx::AttributeProto*>& arguments) {
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    auto& attributes = *node.mutable_attribute();
    for (auto attribute = attributes.begin(); attribute != attributes.end();) {
      if (attribute->ref_attr_name().empty()) {
        if (attribute->has_g()) bindAttributes(*attribute->mutable_g(), arguments);
        ++attribute;
      } else if (const auto argument = arguments.find(attribute->ref_attr_name()); argument != arguments.end()) {
        const std::string name = attribute->name();
        *attribute = *argument->second;
        (attribute++)->set_name(name);
      } else {
        attribute = attributes.erase(attribute);
      }
    }
  }
}

onnx::GraphProto bodyFor(const onnx::FunctionProto& function, const onnx::NodeProto& call) {
  onnx::GraphProto body;
  body.set_name(function.name());
  *body.mutable_node() = function.node();
  *body.mutable_value_info() = function.value_info();
  for (const std::string& name : function.input()) body.add_input()->set_name(name);
  for (const std::string& name : function.output()) body.add_output()->set_name(name);
  std::map<std::string, const onnx::AttributeProto*> arguments;
  for (const auto& attribute : function.attribute_proto()) arguments[attribute.name()] = &attribute;
  for (const auto& attribute : call.attribute()) arguments[attribute.name()] = &attribute;
  bindAttributes(body, arguments);
  return body;
}

/// What the graphs of one file share.
struct Source {
  std::shared_ptr<const MappedFile> file;
  WeightFiles weightFiles;
  std::map<std::tuple<std::string, std::string, std::string>, const onnx::FunctionProto*> functions;
  std::int64_t nodesInCalls = 0;
  std::vector<Problem> problems;

  Tensor read(const onnx::TensorProto& proto) {
    const ElementType type = elementTypeOf(proto.data_type());
    requireRank(proto.dims_size(), proto.name());
    const Extents extents = extentsOf(proto);
    try {
      if (proto.data_location() == onnx::TensorProto::EXTERNAL) return readExternal(proto, type, extents);
      if (!proto.has_segment() || !file) return tensorOf(proto);
      const auto [begin, end] = std::pair(proto.segment().begin(), proto.segment().end());
      if (begin < 0 || end < begin || end - begin != byteSize(type, elementCount(extents))) {
        throw badInput("its data does not have the size of {}{}", nameOf(type), toString(extents));
      }
      return mappedTensor(type, extents, file, begin);
    } catch (const Error& cause) {
      return damaged(proto, extents, cause);
    }
  }

  Tensor read(const onnx::SparseTensorProto& proto) {
    onnx::TensorProto outline;
    outline.set_name(proto.values().name());
    *outline.mutable_dims() = proto.dims();
    requireRank(outline.dims_size(), outline.name());
    const Extents extents = extentsOf(outline);
    try {
      return densified(extents, read(proto.values()),
                       proto.has_indices() ? read(proto.indices()) : Tensor::ofIntegers({0}, {}));
    } catch (const Error& cause) {
      return damaged(proto.values(), extents, cause);
    }
  }

  Tensor damaged(const onnx::TensorProto& proto, const Extents& extents, const Error& cause) {
    const Error error = badInput("tensor '{}' is damaged: {}", proto.name(), cause.what());
    problems.push_back({.message = error.what()});
    return unreadableTensor(elementTypeOf(proto.data_type()), extents, error);
  }

  Tensor readExternal(const onnx::TensorProto& proto, ElementType type, const Extents& extents) {
    std::string location;
    std::int64_t offset = 0;
    for (const auto& entry : proto.external_data()) {
      const std::string& text = entry.value();
      if (entry.key() == "location") location = text;
      if (entry.key() == "offset" &&
          std::from_chars(text.data(), text.data() + text.size(), offset).ec != std::errc()) {
        throw badInput("its offset, '{}', is not a number", text);
      }
    }
    return weightFiles.tensor(type, extents, location, offset);
  }
};

/// Reads one graph. It empties the message of all that it interprets, and keeps the rest as `unparsed`.
class GraphReader {
 public:
  /// `outer` reads the enclosing graph, and `path` is what the paths of this graph's nodes start with.
  GraphReader(Source& source, GraphReader* outer, NodePath path)
      : m_source(source), m_outer(outer), m_path(std::move(path)) {}

  /// A function's body is given its call, as the inputs that the call leaves out are left out of its nodes too.
  GraphPtr read(onnx::GraphProto& proto, const Node* call = nullptr) {
    m_ids.reserve(proto.node_size() + proto.initializer_size());
    m_graph.values.reserve(proto.node_size() + proto.initializer_size() + proto.input_size());
    readSources(proto);
    for (std::size_t slot = 0; call && slot < m_graph.inputs.size(); ++slot) {
      if (call->input(slot) == none) m_ids[m_graph.values[m_graph.inputs[slot]].name] = none;
    }
    // Every result is defined before any input is looked up, as the nodes may be in any order.
    m_graph.nodes.resize(proto.node_size());
    for (int i = 0; i < proto.node_size(); ++i) defineResults(proto.node(i), i);
    for (int i = 0; i < proto.node_size(); ++i) readNode(*proto.mutable_node(i), m_graph.nodes[i]);
    readDeclarations(proto);
    sortNodes(m_graph);

    m_graph.name = proto.name();
    proto.clear_name();
    proto.clear_node();
    proto.clear_initializer();
    proto.clear_sparse_initializer();
    proto.clear_input();
    proto.clear_output();
    proto.clear_value_info();
    m_graph.unparsed.bytes = proto.SerializeAsString();
    return std::make_shared<const Graph>(std::move(m_graph));
  }

 private:
  ValueId define(const std::string& name) {
    const auto id = static_cast<ValueId>(m_graph.values.size());
    m_graph.values.emplace_back().name = name;
    m_ids.try_emplace(name, id);
    return id;
  }

  /// The value of this graph or an enclosing one, which is then captured. Absent if there is none.
  std::optional<ValueId> find(const std::string& name) {
    if (const auto known = m_ids.find(name); known != m_ids.end()) return known->second;
    const auto outside = m_outer ? m_outer->find(name) : std::nullopt;
    if (!outside || *outside == none) return outside;
    m_captures.push_back(*outside);
    const ValueId id = define(name);
    m_graph.values[id].captured = true;
    return id;
  }

  /// What nothing defines becomes a value with no source, which inference reports.
  ValueId resolve(const std::string& name) {
    const auto known = find(name);
    return known ? *known : define(name);
  }

  /// A value's `unparsed` is a GraphProto with what is left of its ValueInfoProto and its TensorProto.
  static void declare(Value& value, const onnx::ValueInfoProto& info) {
    requireRank(info.type().tensor_type().shape().dim_size(), info.name());
    value.declared = typeOf(info.type());
    if (!value.weight) value.type = *value.declared;
    if (isPlain(info)) return;
    onnx::GraphProto rest;
    *rest.add_value_info() = info;
    value.unparsed.bytes += rest.SerializeAsString();
  }

  Value& defineWeight(const std::string& name, const Tensor& weight) {
    Value& value = m_graph.values[define(name)];
    value.weight = weight;
    value.type = {weight.type(), Shape(weight.extents().begin(), weight.extents().end())};
    return value;
  }

  void readSources(onnx::GraphProto& proto) {
    for (const auto& sparse : proto.sparse_initializer()) defineWeight(sparse.values().name(), m_source.read(sparse));
    for (const onnx::TensorProto& tensor : proto.initializer()) {
      Value& value = defineWeight(tensor.name(), m_source.read(tensor));
      if (!tensor.has_doc_string() && tensor.metadata_props_size() == 0) continue;
      onnx::GraphProto rest;
      rest.add_initializer()->set_doc_string(tensor.doc_string());
      *rest.mutable_initializer(0)->mutable_metadata_props() = tensor.metadata_props();
      value.unparsed.bytes = rest.SerializeAsString();
    }
    for (const onnx::ValueInfoProto& info : proto.input()) {
      const auto known = m_ids.find(info.name());
      const bool isWeight = known != m_ids.end() && m_graph.values[known->second].weight;
      const ValueId id = isWeight ? known->second : define(info.name());
      if (!isWeight) m_graph.inputs.push_back(id);
      m_graph.values[id].listedAsInput = isWeight;
      declare(m_graph.values[id], info);
    }
  }

  void readDeclarations(const onnx::GraphProto& proto) {
    for (const onnx::ValueInfoProto& info : proto.output()) {
      const ValueId found = resolve(info.name());
      const ValueId id = found == none ? define(info.name()) : found;
      m_graph.outputs.push_back(id);
      if (!m_graph.values[id].declared) declare(m_graph.values[id], info);
    }
    for (const onnx::ValueInfoProto& info : proto.value_info()) {
      const auto known = m_ids.find(info.name());
      if (known == m_ids.end() || known->second == none || m_graph.values[known->second].declared) continue;
      declare(m_graph.values[known->second], info);
    }
  }

  void defineResults(const onnx::NodeProto& proto, int index) {
    Node& node = m_graph.nodes[index];
    node.name = proto.name();
    node.op = proto.op_type();
    node.domain = domainOf(proto.domain());
    node.origins.emplace_back(m_path).steps.push_back(index);
    for (const std::string& name : proto.output()) {
      const std::size_t namesBefore = m_ids.size();
      node.outputs.push_back(name.empty() ? none : define(name));
      if (name.empty() || m_ids.size() > namesBefore) continue;
      m_source.problems.push_back(
          {.message = node.error(formatted("'{}' is already defined", name)).what(), .node = node.origins[0]});
    }
  }

  void readNode(onnx::NodeProto& proto, Node& node) {
    node.inputs.reserve(proto.input_size());
    for (const std::string& name : proto.input()) node.inputs.push_back(name.empty() ? none : resolve(name));
    node.metadata = metadataOf(proto.metadata_props());
    auto function = instantiate(proto, node);

    onnx::NodeProto documented;
    for (onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
      if (node.is("Constant") && attribute.has_sparse_tensor()) {
        node.attributes.push_back({"value", m_source.read(attribute.sparse_tensor())});
        continue;
      }
      node.attributes.push_back({attribute.name(), readAttribute(attribute, node)});
      if (!attribute.has_doc_string()) continue;
      onnx::AttributeProto& note = *documented.add_attribute();
      note.set_name(attribute.name());
      note.set_doc_string(attribute.doc_string());
    }
    if (function) node.function = GraphReader(m_source, nullptr, nextBodyPath(node)).read(*function, &node);

    proto.clear_name();
    proto.clear_op_type();
    proto.clear_domain();
    proto.clear_input();
    proto.clear_output();
    proto.clear_attribute();
    proto.clear_metadata_props();
    node.unparsed.bytes = proto.SerializeAsString() + documented.SerializeAsString();
  }

  std::optional<onnx::GraphProto> instantiate(const onnx::NodeProto& proto, const Node& node) {
    if (m_source.functions.empty()) return std::nullopt;
    const auto found = m_source.functions.find({node.domain, node.op, proto.overload()});
    if (found == m_source.functions.end() || m_path.steps.size() >= deepestPath) return std::nullopt;
    m_source.nodesInCalls += found->second->node_size();
    if (m_source.nodesInCalls > mostNodesInCalls) return std::nullopt;
    return bodyFor(*found->second, proto);
  }

  static NodePath nextBodyPath(const Node& node) {
    NodePath path = node.origins[0];
    path.steps.push_back(static_cast<int>(node.bodies().size()));
    return path;
  }

  AttributeValue readAttribute(onnx::AttributeProto& proto, Node& node) {
    if (proto.type() == onnx::AttributeProto::TENSOR) return m_source.read(proto.t());
    if (proto.type() != onnx::AttributeProto::GRAPH) return attributeOf(proto);
    GraphReader reader(m_source, this, nextBodyPath(node));
    GraphPtr body = reader.read(*proto.mutable_g());
    node.captures.append_range(reader.m_captures);
    sortWithoutRepeats(node.captures);
    return body;
  }

  Source& m_source;
  GraphReader* m_outer;
  NodePath m_path;
  Graph m_graph;
  std::unordered_map<std::string, ValueId> m_ids;
  std::vector<ValueId> m_captures;  ///< in the enclosing graph
};

Model modelOf(onnx::ModelProto& proto, Source& source) {
  Model model{.irVersion = proto.ir_version(),
              .producer = proto.producer_name(),
              .producerVersion = proto.producer_version(),
              .metadata = metadataOf(proto.metadata_props())};
  for (const auto& opset : proto.opset_import()) model.opsets.try_emplace(domainOf(opset.domain()), opset.version());
  for (const onnx::FunctionProto& function : proto.functions()) {
    source.functions[{domainOf(function.domain()), function.name(), function.overload()}] = &function;
    for (const auto& opset : function.opset_import()) {
      if (domainOf(opset.domain()).empty()) model.opsets.try_emplace("", opset.version());
    }
  }
  model.graph = GraphReader(source, nullptr, {}).read(*proto.mutable_graph());
  model.problems = source.weightFiles.problems();
  model.problems.append_range(source.problems);

  proto.clear_ir_version();
  proto.clear_producer_name();
  proto.clear_producer_version();
  proto.clear_metadata_props();
  proto.clear_opset_import();
  proto.clear_graph();
  model.unparsed.bytes = proto.SerializeAsString();
  return model;
}

/// False if the bytes are not a whole model.
bool parseBinary(std::string_view bytes, onnx::ModelProto& proto) {
  requireWithinLimits(bytes);
  const auto slim = withoutLargeTensors(bytes);
  // The graph comes before the opsets, so a file that is cut between the two still parses.
  return slim && proto.ParseFromString(*slim) && proto.has_graph() &&
         (proto.ir_version() < 3 || proto.opset_import_size() > 0);
}

void parseWholeText(std::string_view text, TextFormat format, onnx::ModelProto& proto) {
  parseText(text, format, proto);
  if (!proto.has_graph()) throw badInput("it has no graph");
  if (proto.opset_import_size() == 0) throw badInput("it has no opset_import, which says what its operators mean");
  if (!proto.has_ir_version()) proto.set_ir_version(onnx::IR_VERSION_2021_7_30);  // the first with local functions
  requireWithinLimits(proto.SerializeAsString());
}

/// `source` has the weight files of `file`.
Model readUninferred(const std::filesystem::path& file, Source& source) {
  if (std::error_code ignored; std::filesystem::is_directory(file, ignored)) {
    throw badInput("'{}' {}", file.string(), describeFolder(file));
  }
  const auto mapped = std::make_shared<const MappedFile>(file);
  google::protobuf::Arena arena;
  auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
  try {
    if (const std::optional<TextFormat> format = textFormatOf(mapped->text())) {
      parseWholeText(mapped->text(), *format, proto);
      return modelOf(proto, source);
    }
    source.file = mapped;
    if (parseBinary(mapped->text(), proto)) return modelOf(proto, source);
  } catch (const Error& error) {
    throw badInput("cannot open '{}': {}", file.string(), error.what());
  }
  throw badInput("'{}' {}", file.string(), describeForeignFile(mapped->text()));
}

}  // namespace

GraphPtr bodyOfCall(const onnx::FunctionProto& function, const onnx::NodeProto& call, const Node& node) {
  Source source{.weightFiles = WeightFiles({})};
  onnx::GraphProto body = bodyFor(function, call);
  return GraphReader(source, nullptr, {}).read(body, &node);
}

}  // namespace format

Model readModel(const std::filesystem::path& file) {
  format::Source source{.weightFiles = format::WeightFiles(file)};
  return inferTypes(format::readUninferred(file, source));
}

std::vector<std::filesystem::path> weightFilesOf(const std::filesystem::path& model) {
  format::Source source{.weightFiles = format::WeightFiles(model)};
  format::readUninferred(model, source);
  return source.weightFiles.locations();
}

Model parseModel(std::string_view text) {
  onnx::ModelProto proto;
  format::parseText(text, format::TextFormat::OnnxSyntax, proto);
  format::Source source{.weightFiles = format::WeightFiles({})};
  return inferTypes(format::modelOf(proto, source));
}

}  // namespace fusescope
