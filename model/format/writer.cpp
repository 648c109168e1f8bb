// From a Model to ONNX's messages.

#include <limits>

#include "model/format/data_file_swap.h"
#include "model/format/protos.h"
#include "model/format/wire.h"
#include "model/onnx_file.h"
#include "model/system/files.h"

namespace fusescope {
namespace format {
namespace {

constexpr std::int64_t largeWeight = 1024;
constexpr std::int64_t externalAlignment = 4096;

template <class Message>
void restore(const Unparsed& unparsed, Message& proto) {
  if (!unparsed.bytes.empty() && !proto.ParseFromString(unparsed.bytes))
    throw internalError("unparsed fields are damaged");
}

template <class Entries>
void storeMetadata(const Metadata& metadata, Entries& entries) {
  for (const auto& [key, value] : metadata) {
    auto& entry = *entries.Add();
    entry.set_key(key);
    entry.set_value(value);
  }
}

/// What the file declared wins, so that open dimensions keep their names. ONNX asks for a shape on the main graph's
/// inputs and outputs, and where none was declared that is the inferred one.
void storeInfo(const Value& value, bool needsShape, onnx::ValueInfoProto& info) {
  onnx::GraphProto rest;
  restore(value.unparsed, rest);
  if (rest.value_info_size() > 0) info = rest.value_info(0);
  info.set_name(value.name);
  if (info.has_type() && !info.type().has_tensor_type()) return;
  TensorType type = value.declared.value_or(TensorType());
  if (value.type.element != ElementType::Unknown) type.element = value.type.element;
  if (type.containers.empty() && !type.shape) type.containers = value.type.containers;
  if ((!type.shape && needsShape) || (value.weight && !value.listedAsInput)) type.shape = value.type.shape;
  if (type.element != ElementType::Unknown) store(type, *info.mutable_type());
}

onnx::TensorProto outlineOf(const Value& value, const Tensor& weight) {
  onnx::GraphProto rest;
  restore(value.unparsed, rest);
  onnx::TensorProto proto = rest.initializer_size() > 0 ? rest.initializer(0) : onnx::TensorProto();
  proto.set_name(value.name);
  describe(weight, proto);
  return proto;
}

/// The file of weights beside a large model.
class DataFile {
 public:
  /// One that is not `isNew` has the weights already, and only their places are worked out.
  DataFile(const std::filesystem::path& path, bool isNew) : m_name(path.filename().string()) {
    if (isNew) m_file.emplace(path);
  }

  /// Writes the elements, and says in the message where they are.
  void append(const Tensor& weight, onnx::TensorProto& proto) {
    const std::int64_t padding = (externalAlignment - (m_size % externalAlignment)) % externalAlignment;
    if (m_file) {
      m_file->write(std::string(padding, '\0'));
      m_file->write(asText(weight.bytes()));
    }
    const std::int64_t offset = m_size + padding;
    m_size = offset + weight.byteSize();

    proto.set_data_location(onnx::TensorProto::EXTERNAL);
    storeMetadata(
        {{"location", m_name}, {"offset", std::to_string(offset)}, {"length", std::to_string(weight.byteSize())}},
        *proto.mutable_external_data());
  }
  void commit() {
    if (m_file) m_file->commit();
  }

 private:
  std::string m_name;
  std::optional<AtomicFile> m_file;
  std::int64_t m_size = 0;
};

/// Into a message that describes the tensor already. `dataFile` may be null.
void storeElements(const Tensor& tensor, onnx::TensorProto& proto, DataFile* dataFile) {
  if (dataFile && tensor.byteSize() >= largeWeight) {
    dataFile->append(tensor, proto);
  } else {
    store(tensor, proto);
  }
}

void storeBody(const Graph& graph, onnx::GraphProto& proto, DataFile* dataFile);

/// Fills in what the node's outline leaves out.
void storeContents(const Node& node, onnx::NodeProto& proto, DataFile* dataFile) {
  for (int place = 0; place < std::ssize(node.attributes); ++place) {
    const AttributeValue& value = node.attributes[place].value;
    onnx::AttributeProto& stored = *proto.mutable_attribute(place);
    if (const auto* tensor = std::get_if<Tensor>(&value)) storeElements(*tensor, *stored.mutable_t(), dataFile);
    if (const auto* body = std::get_if<GraphPtr>(&value)) storeBody(**body, *stored.mutable_g(), dataFile);
  }
}

/// Of the weights, and of the tensors in attributes and bodies.
std::int64_t tensorBytesOf(const Graph& graph) {
  std::int64_t bytes = 0;
  for (const Value& value : graph.values) bytes += value.weight ? value.weight->byteSize() : 0;
  for (const Node& node : graph.nodes) {
    for (const Attribute& attribute : node.attributes) {
      if (const auto* tensor = std::get_if<Tensor>(&attribute.value)) bytes += tensor->byteSize();
      if (const auto* body = std::get_if<GraphPtr>(&attribute.value)) bytes += tensorBytesOf(**body);
    }
  }
  return bytes;
}

/// All but the weights. `listEveryWeight` is for IR version 3, where each weight has to be an input too.
void storeStructure(const Graph& graph, bool isMain, bool listEveryWeight, onnx::GraphProto& proto,
                    DataFile* dataFile) {
  restore(graph.unparsed, proto);
  proto.set_name(graph.name.empty() ? "graph" : graph.name);
  for (const Node& node : graph.nodes) {
    onnx::NodeProto& stored = *proto.add_node();
    store(graph, node, stored, Detail::Outline);
    storeContents(node, stored, dataFile);
  }
  std::vector<bool> listed(graph.values.size());
  const auto list = [&](ValueId id, onnx::ValueInfoProto& info) {
    storeInfo(graph.values[id], isMain, info);
    listed[id] = true;
  };
  for (const ValueId id : graph.inputs) list(id, *proto.add_input());
  for (const ValueId id : graph.outputs) list(id, *proto.add_output());
  for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
    const Value& value = graph.values[id];
    if (value.weight && (value.listedAsInput || listEveryWeight)) list(id, *proto.add_input());
    if (!listed[id] && value.declared && (value.weight || value.producer != none)) {
      storeInfo(value, false, *proto.add_value_info());
    }
  }
}

void storeBody(const Graph& graph, onnx::GraphProto& proto, DataFile* dataFile) {
  storeStructure(graph, false, false, proto, dataFile);
  for (const Value& value : graph.values) {
    if (value.weight)
      storeElements(*value.weight, *proto.add_initializer() = outlineOf(value, *value.weight), dataFile);
  }
}

/// Tensors and bodies are only outlined.
struct AttributeWriter {
  onnx::AttributeProto& proto;

  void operator()(std::int64_t value) const { typed(onnx::AttributeProto::INT).set_i(value); }
  void operator()(float value) const { typed(onnx::AttributeProto::FLOAT).set_f(value); }
  void operator()(const std::string& value) const { typed(onnx::AttributeProto::STRING).set_s(value); }
  void operator()(const std::vector<std::int64_t>& values) const {
    typed(onnx::AttributeProto::INTS).mutable_ints()->Add(values.begin(), values.end());
  }
  void operator()(const std::vector<float>& values) const {
    typed(onnx::AttributeProto::FLOATS).mutable_floats()->Add(values.begin(), values.end());
  }
  void operator()(const std::vector<std::string>& values) const {
    typed(onnx::AttributeProto::STRINGS).mutable_strings()->Add(values.begin(), values.end());
  }
  void operator()(const Tensor& value) const { describe(value, *typed(onnx::AttributeProto::TENSOR).mutable_t()); }
  void operator()(const GraphPtr& /*value*/) const { typed(onnx::AttributeProto::GRAPH).mutable_g(); }
  void operator()(const Unparsed& value) const { restore(value, proto); }

  [[nodiscard]] onnx::AttributeProto& typed(onnx::AttributeProto::AttributeType type) const {
    proto.set_type(type);
    return proto;
  }
};

/// Everything but the graph.
std::string serializedHead(const Model& model) {
  onnx::ModelProto proto;
  restore(model.unparsed, proto);
  proto.set_ir_version(model.irVersion);
  if (!model.producer.empty()) proto.set_producer_name(model.producer);
  if (!model.producerVersion.empty()) proto.set_producer_version(model.producerVersion);
  storeMetadata(model.metadata, *proto.mutable_metadata_props());
  for (const auto& [domain, version] : model.opsets) {
    auto& opset = *proto.add_opset_import();
    opset.set_domain(domain);
    opset.set_version(version);
  }
  return proto.SerializeAsString();
}

/// An entry of GraphProto.initializer: `head`, and then the elements of `rawData`, which go straight to the file.
struct Initializer {
  std::string head;
  const Tensor* rawData = nullptr;

  [[nodiscard]] std::int64_t size() const { return std::ssize(head) + (rawData ? rawData->byteSize() : 0); }
};

Initializer initializerOf(const Value& value, const Tensor& weight, DataFile* dataFile) {
  onnx::TensorProto proto = outlineOf(value, weight);
  const bool streamed = !dataFile && weight.byteSize() >= largeWeight;
  if (!streamed) storeElements(weight, proto, dataFile);
  Initializer entry{proto.SerializeAsString(), streamed ? &weight : nullptr};
  if (streamed) entry.head += fieldHeader(onnx::TensorProto::kRawDataFieldNumber, weight.byteSize());
  entry.head.insert(0, fieldHeader(onnx::GraphProto::kInitializerFieldNumber, entry.size()));
  return entry;
}

/// A model's GraphProto, ready to be written.
struct StoredGraph {
  StoredGraph(const Model& model, DataFile* dataFile) {
    storeStructure(*model.graph, true, model.irVersion < 4, structure, dataFile);
    size = static_cast<std::int64_t>(structure.ByteSizeLong());
    for (const Value& value : model.graph->values) {
      if (value.weight) size += initializers.emplace_back(initializerOf(value, *value.weight, dataFile)).size();
    }
  }

  /// A message's fields may come in any order, so the weights can follow the rest of the graph.
  void write(const std::string& head, const std::filesystem::path& file) const {
    AtomicFile output(file);
    output.write(head);
    output.write(fieldHeader(onnx::ModelProto::kGraphFieldNumber, size));
    output.write(structure.SerializeAsString());
    for (const Initializer& entry : initializers) {
      output.write(entry.head);
      if (entry.rawData) output.write(asText(entry.rawData->bytes()));
    }
    output.commit();
  }

  onnx::GraphProto structure;
  std::vector<Initializer> initializers;
  std::int64_t size = 0;
};

}  // namespace

void store(const Graph& graph, const Node& node, onnx::NodeProto& proto, Detail detail) {
  restore(node.unparsed, proto);
  const auto notes = std::exchange(*proto.mutable_attribute(), {});
  const auto nameOfValue = [&](ValueId id) { return id == none ? std::string_view() : graph.values[id].name; };
  for (const ValueId input : node.inputs) proto.add_input(nameOfValue(input));
  for (const ValueId output : node.outputs) proto.add_output(nameOfValue(output));
  if (!node.name.empty()) proto.set_name(node.name);
  proto.set_op_type(node.op);
  if (!node.domain.empty()) proto.set_domain(node.domain);
  storeMetadata(node.metadata, *proto.mutable_metadata_props());
  for (const Attribute& attribute : node.attributes) {
    onnx::AttributeProto& stored = *proto.add_attribute();
    std::visit(AttributeWriter{stored}, attribute.value);
    stored.set_name(attribute.name);
    for (const onnx::AttributeProto& note : notes) {
      if (note.name() == attribute.name) stored.set_doc_string(note.doc_string());
    }
  }
  if (detail == Detail::Whole) storeContents(node, proto, nullptr);
}

}  // namespace format

void writeModel(const Model& model, const std::filesystem::path& file) {
  using namespace format;
  const std::string head = serializedHead(model);
  const std::int64_t room = std::numeric_limits<int>::max() - largeWeight - std::ssize(head);
  if (tensorBytesOf(*model.graph) <= room) {
    if (const StoredGraph graph(model, nullptr); graph.size <= room) {
      graph.write(head, file);
      return;
    }
  }
  writeWithDataFile(file.string() + ".data", [&](const std::filesystem::path& data, bool withData) {
    DataFile dataFile(data, withData);
    const StoredGraph graph(model, &dataFile);
    if (graph.size > room) throw badInput("cannot write '{}': even without its weights it is over 2 GB", file.string());
    dataFile.commit();
    graph.write(head, file);
  });
}

}  // namespace fusescope
