#include <onnx/defs/schema.h>

#include <array>

#include "model/format/text_formats.h"
#include "model/ops/operator.h"
#include "tests/fuzz/targets/mutations.h"

namespace fusescope::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

/// A field that is set, or one item of a repeated one.
struct Place {
  Message* message = nullptr;
  const FieldDescriptor* field = nullptr;
  int item = -1;
};

/// Only the first few of a tensor's elements, lest they crowd out the rest.
void collectPlaces(Message& message, std::vector<Place>& places) {
  const auto& access = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  access.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool isMessage = field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE;
    const int count = field->is_repeated() ? access.FieldSize(message, field) : 0;
    for (int item = field->is_repeated() ? 0 : -1; item < (isMessage ? count : std::min(count, 8)); ++item) {
      places.push_back({&message, field, item});
      if (!isMessage) continue;
      collectPlaces(
          item < 0 ? *access.MutableMessage(&message, field) : *access.MutableRepeatedMessage(&message, field, item),
          places);
    }
  }
}

onnx::ModelProto protoOf(std::string_view bytes) {
  onnx::ModelProto model;
  try {
    if (const auto form = format::textFormatOf(bytes)) {
      format::parseText(bytes, *form, model);
    } else if (!model.ParseFromString(bytes)) {
      model.Clear();
    }
  } catch (const Error&) {
    model.Clear();
  }
  return model;
}

class ModelMutator {
 public:
  ModelMutator(std::string_view input, std::string_view other, Random& random)
      : m_model(protoOf(input)), m_other(protoOf(other)), m_random(random) {}

  std::string mutated() && {
    switch (below(16, m_random)) {
      case 0: chooseOption(); break;
      case 1: changeOperator(); break;
      case 2:
      case 3: addAttribute(); break;
      case 4: appendNode(); break;
      case 5:
      case 6: changeList(); break;
      case 7:
      case 8: changeName(); break;
      default: changeNumber();
    }
    if (below(20, m_random) != 0) {
      for (onnx::TensorProto& weight : *m_model.mutable_graph()->mutable_initializer()) refill(weight);
    }
    return m_model.SerializeAsString();
  }

 private:
  static std::vector<Place> placesIn(onnx::ModelProto& model, auto suits) {
    std::vector<Place> places;
    collectPlaces(model, places);
    std::erase_if(places, [&](const Place& place) { return !suits(*place.field); });
    return places;
  }

  onnx::NodeProto* anyNodeOf(onnx::ModelProto& model) {
    const auto places = placesIn(model, [](auto& field) { return field.name() == "op_type"; });
    return places.empty() ? nullptr : static_cast<onnx::NodeProto*>(anyOf(places, m_random).message);
  }

  /// Gives a weight as many elements as its shape says.
  static void refill(onnx::TensorProto& weight) {
    double count = 1;
    for (const std::int64_t size : weight.dims()) count *= static_cast<double>(size);
    if (count < 0 || count > 1000 || weight.has_raw_data()) return;
    const auto fit = [&](auto& elements) { elements.resize(static_cast<int>(count), 1); };
    switch (weight.data_type()) {
      case onnx::TensorProto::FLOAT: fit(*weight.mutable_float_data()); break;
      case onnx::TensorProto::DOUBLE: fit(*weight.mutable_double_data()); break;
      case onnx::TensorProto::INT64: fit(*weight.mutable_int64_data()); break;
      default: fit(*weight.mutable_int32_data());
    }
  }

  void chooseOption() {
    constexpr auto choices = std::to_array<std::pair<const char*, const char*>>({{"precision", "fp16"},
                                                                                 {"precision", "int8"},
                                                                                 {"precision", "int4-weights"},
                                                                                 {"backend", "vulkan"},
                                                                                 {"training", "true"},
                                                                                 {"memory-budget", "256"},
                                                                                 {"fusion-off", "all"},
                                                                                 {"heavy-kernels", "onednn"},
                                                                                 {"math", "fast"},
                                                                                 {"sparsity", "true"}});
    const auto& [name, value] = anyOf(choices, m_random);
    m_model.clear_metadata_props();
    auto& entry = *m_model.add_metadata_props();
    entry.set_key(name);
    entry.set_value(value);
  }

  void changeOperator() {
    onnx::NodeProto* node = anyNodeOf(m_model);
    if (!node) return;
    const ops::Operator& op = anyOf(ops::allOperators(), m_random);
    node->set_op_type(op.name);
    node->set_domain(op.domain);
    node->clear_attribute();
  }

  void addAttribute() {
    onnx::NodeProto* node = anyNodeOf(m_model);
    const onnx::OpSchema* schema = node ? onnx::OpSchemaRegistry::Schema(node->op_type(), node->domain()) : nullptr;
    if (!schema || schema->attributes().empty()) return;
    const auto& [name, known] = *std::next(schema->attributes().begin(), below(schema->attributes().size(), m_random));
    onnx::AttributeProto& attribute = *node->add_attribute() = known.default_value;
    attribute.set_name(name);
    attribute.set_type(known.type);
    if (known.type == onnx::AttributeProto::INT) attribute.set_i(awkwardInteger(0, m_random));
    if (known.type == onnx::AttributeProto::FLOAT) attribute.set_f(static_cast<float>(awkwardReal(m_random)));
    if (known.type != onnx::AttributeProto::INTS) return;
    for (int left = 1 << below(3, m_random); left > 0; --left) attribute.add_ints(1);
    attribute.set_ints(0, awkwardInteger(1, m_random));
  }

  /// The other model's first node, with its weights, takes this one's first output.
  void appendNode() {
    onnx::GraphProto& graph = *m_model.mutable_graph();
    if (graph.output().empty() || m_other.graph().node().empty()) return;
    const std::string suffix = std::to_string(graph.node_size());
    onnx::NodeProto& node = *graph.add_node() = m_other.graph().node(0);
    for (std::string& input : *node.mutable_input()) {
      const auto& weights = m_other.graph().initializer();
      const auto weight = std::ranges::find(weights, input, &onnx::TensorProto::name);
      input = weight == weights.end() ? graph.output(0).name() : input + suffix;
      if (weight != weights.end()) (*graph.add_initializer() = *weight).set_name(input);
    }
    for (std::string& output : *node.mutable_output()) output += suffix;
    if (node.output().empty()) return;
    graph.mutable_output(0)->Clear();
    graph.mutable_output(0)->set_name(node.output(0));
  }

  /// Removes a field or an item, or repeats an item.
  void changeList() {
    const auto places =
        placesIn(m_model, [&, any = below(4, m_random) == 0](auto& field) { return any || field.is_repeated(); });
    if (places.empty()) return;
    const auto [message, field, item] = anyOf(places, m_random);
    const auto& access = *message->GetReflection();
    if (item < 0 || below(8, m_random) == 0) {
      access.ClearField(message, field);
    } else if (below(2, m_random) == 0) {
      access.SwapElements(message, field, item, access.FieldSize(*message, field) - 1);
      access.RemoveLast(message, field);
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
      access.AddMessage(message, field)->CopyFrom(access.GetRepeatedMessage(*message, field, item));
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT64) {
      access.AddInt64(message, field, access.GetRepeatedInt64(*message, field, item));
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      access.AddString(message, field, access.GetRepeatedString(*message, field, item));
    }
  }

  /// Rewires a node, or changes a word such as a mode or an equation.
  void changeName() {
    const auto isName = [](auto& field) {
      return field.cpp_type() == FieldDescriptor::CPPTYPE_STRING && field.name() != "name" && field.name() != "op_type";
    };
    const auto textAt = [](const Place& place) {
      const auto& access = *place.message->GetReflection();
      return place.item < 0 ? access.GetString(*place.message, place.field)
                            : access.GetRepeatedString(*place.message, place.field, place.item);
    };
    const auto places = placesIn(m_model, isName);
    if (places.empty()) return;
    const Place place = anyOf(places, m_random);
    std::string text = below(4, m_random) == 0 ? "" : textAt(anyOf(places, m_random));
    if (place.item < 0 && !textAt(place).empty()) {
      text = textAt(place);
      anyOf(text, m_random) = below(2, m_random) == 0 ? anyOf(text, m_random) : static_cast<char>(m_random());
    }
    const auto& access = *place.message->GetReflection();
    place.item < 0 ? access.SetString(place.message, place.field, text)
                   : access.SetRepeatedString(place.message, place.field, place.item, text);
  }

  void changeNumber() {
    const auto places = placesIn(m_model, [](auto& field) {
      return field.cpp_type() == FieldDescriptor::CPPTYPE_INT64 || field.cpp_type() == FieldDescriptor::CPPTYPE_INT32 ||
             field.cpp_type() == FieldDescriptor::CPPTYPE_FLOAT;
    });
    if (places.empty()) return;
    const auto [message, field, item] = anyOf(places, m_random);
    const auto& access = *message->GetReflection();
    if (field->name() == "dim_value" && below(10, m_random) == 0) {
      static_cast<onnx::TensorShapeProto::Dimension*>(message)->set_dim_param("n");
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_FLOAT) {
      const auto real = static_cast<float>(awkwardReal(m_random));
      item < 0 ? access.SetFloat(message, field, real) : access.SetRepeatedFloat(message, field, item, real);
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT32) {
      const auto number = static_cast<int>(awkwardInteger(8, m_random));
      item < 0 ? access.SetInt32(message, field, number) : access.SetRepeatedInt32(message, field, item, number);
    } else if (item < 0) {
      access.SetInt64(message, field, awkwardInteger(access.GetInt64(*message, field), m_random));
    } else {
      access.SetRepeatedInt64(message, field, item,
                              awkwardInteger(access.GetRepeatedInt64(*message, field, item), m_random));
    }
  }

  onnx::ModelProto m_model;
  onnx::ModelProto m_other;
  Random& m_random;
};

}  // namespace

std::string mutateModel(std::string_view input, std::string_view other, Random& random) {
  return ModelMutator(input, other, random).mutated();
}

}  // namespace fusescope::fuzz
