// From a Model to ONNX's messages.

#include <algorithm>
#include <limits>

#include "model/files.h"
#include "model/format/protos.h"
#include "model/format/wire.h"
#include "model/onnx_file.h"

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

/// All but the weights. `listEveryWeight` is for IR version 3, where each weight has to be an input too.
void storeStructure(const Graph& graph, bool isMain, bool listEveryWeight, onnx::GraphProto& proto) {
  restore(graph.unparsed, proto);
  proto.set_name(graph.name.empty() ? "graph" : graph.name);
  for (const Node& node : graph.nodes) store(graph, node, *proto.add_node(), Detail::Whole);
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

void storeBody(const Graph& graph, onnx::GraphProto& proto) {
  storeStructure(graph, false, false, proto);
  for (const Value& value : graph.values) {
    if (value.weight) store(*value.weight, *proto.add_initializer() = outlineOf(value, *value.weight));
  }
}

struct AttributeWriter {
  onnx::AttributeProto& proto;
  Detail detail;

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
  void operator()(const Tensor& value) const {
    onnx::TensorProto& tensor = *typed(onnx::AttributeProto::TENSOR).mutable_t();
    detail == Detail::Whole ? store(value, tensor) : describe(value, tensor);
  }
  void operator()(const GraphPtr& value) const {
    onnx::GraphProto& body = *typed(onnx::AttributeProto::GRAPH).mutable_g();
    if (detail == Detail::Whole) storeBody(*value, body);
  }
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

Initializer embedded(const Value& value, const Tensor& weight) {
  onnx::TensorProto proto = outlineOf(value, weight);
  const bool streamed = weight.byteSize() >= largeWeight;
  if (!streamed) store(weight, proto);
  Initializer entry{proto.SerializeAsString(), streamed ? &weight : nullptr};
  if (streamed) entry.head += fieldHeader(onnx::TensorProto::kRawDataFieldNumber, weight.byteSize());
  entry.head.insert(0, fieldHeader(onnx::GraphProto::kInitializerFieldNumber, entry.size()));
  return entry;
}

/// The file of weights beside a large model.
class DataFile {
 public:
  explicit DataFile(const std::filesystem::path& path) : m_name(path.filename().string()), m_file(path) {}

  Initializer append(const Value& value, const Tensor& weight) {
    const std::int64_t padding = (externalAlignment - (m_size % externalAlignment)) % externalAlignment;
    m_file.write(std::string(padding, '\0'));
    m_file.write(asText(weight.bytes()));
    const std::int64_t offset = m_size + padding;
    m_size = offset + weight.byteSize();

    onnx::TensorProto proto = outlineOf(value, weight);
    proto.set_data_location(onnx::TensorProto::EXTERNAL);
    storeMetadata(
        {{"location", m_name}, {"offset", std::to_string(offset)}, {"length", std::to_string(weight.byteSize())}},
        *proto.mutable_external_data());
    return {fieldHeader(onnx::GraphProto::kInitializerFieldNumber, proto.ByteSizeLong()) + proto.SerializeAsString()};
  }
  void commit() { m_file.commit(); }

 private:
  std::string m_name;
  AtomicFile m_file;
  std::int64_t m_size = 0;
};

std::vector<Initializer> initializersOf(const Graph& graph, DataFile* dataFile) {
  std::vector<Initializer> entries;
  for (const Value& value : graph.values) {
    if (!value.weight) continue;
    const bool external = dataFile && value.weight->byteSize() >= largeWeight;
    entries.push_back(external ? dataFile->append(value, *value.weight) : embedded(value, *value.weight));
  }
  return entries;
}

std::int64_t sizeOf(const std::vector<Initializer>& entries) {
  std::int64_t size = 0;
  for (const Initializer& entry : entries) size += entry.size();
  return size;
}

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
    std::visit(AttributeWriter{stored, detail}, attribute.value);
    stored.set_name(attribute.name);
    for (const onnx::AttributeProto& note : notes) {
      if (note.name() == attribute.name) stored.set_doc_string(note.doc_string());
    }
  }
}

}  // namespace format

void writeModel(const Model& model, const std::filesystem::path& file) {
  using namespace format;
  AtomicFile output(file);
  const std::string head = serializedHead(model);
  onnx::GraphProto structure;
  storeStructure(*model.graph, true, model.irVersion < 4, structure);
  const auto structureSize = static_cast<std::int64_t>(structure.ByteSizeLong());
  const std::int64_t room = std::numeric_limits<int>::max() - largeWeight - std::ssize(head) - structureSize;

  std::optional<DataFile> dataFile;
  std::vector<Initializer> initializers = initializersOf(*model.graph, nullptr);
  if (sizeOf(initializers) > room)
    initializers = initializersOf(*model.graph, &dataFile.emplace(file.string() + ".data"));
  if (sizeOf(initializers) > room)
    throw badInput("cannot write '{}': its nodes and their bodies take more than 2 GB", file.string());

  // A message's fields may come in any order, so the weights can follow the rest of the graph.
  output.write(head);
  output.write(fieldHeader(onnx::ModelProto::kGraphFieldNumber, structureSize + sizeOf(initializers)));
  output.write(structure.SerializeAsString());
  for (const Initializer& entry : initializers) {
    output.write(entry.head);
    if (entry.rawData) output.write(asText(entry.rawData->bytes()));
  }
  if (dataFile) dataFile->commit();
  output.commit();
}

}  // namespace fusescope
