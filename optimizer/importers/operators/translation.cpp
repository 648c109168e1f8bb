#include "optimizer/importers/operators/translation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "model/analysis/operator_docs.h"
#include "model/numeric.h"
#include "optimizer/importers/names.h"
#include "optimizer/option_values.h"

namespace fusescope::importing {
namespace {

/// The type without what is added to the name of an operator of one's own: `AddCustom`.
std::string plainTypeOf(const std::string& type) {
  if (!operatorsFor(type).empty()) return type;
  for (const std::string_view ending : {"custom", "dsl", "tik", "tik2"}) {
    if (!spelling::normalized(type).ends_with(ending)) continue;
    std::string plain = type.substr(0, type.size() - ending.size());
    if (!operatorsFor(plain).empty()) return plain;
  }
  throw badInput("it stands for no operator of ONNX's{}", typeSuggestion(type));
}

class Translation {
 public:
  Translation(Assembly& assembly, std::vector<std::string>& warnings)
      : m_assembly(assembly), m_given(assembly.described().node), m_warnings(warnings) {}

  void run() {
    const std::string plain = plainTypeOf(m_given.op);
    m_type = spelling::normalized(plain);
    m_op = operatorsFor(plain).front();
    if (plain != m_given.op) m_warnings.push_back(formatted("'{}' is taken for {}", m_given.op, m_op));
    const std::vector<ValueId> results = translate();
    for (const auto& [slot, result] : std::views::enumerate(results)) m_assembly.give(slot, result);
    if (results.size() < m_assembly.described().outputs.size())
      m_warnings.push_back(formatted("only the first output of '{}' is computed", m_given.op));
    for (const Attribute& attribute : m_given.attributes) {
      if (!m_read.contains(spelling::normalized(attribute.name)))
        m_warnings.push_back(
            formatted("'{}' of '{}' has no counterpart, so it is ignored", attribute.name, m_given.op));
    }
  }

 private:
  std::vector<ValueId> translate() {
    if (m_op == "Conv" || m_op == "ConvTranspose") return {convolution()};
    if (m_op == "MatMul") return {product()};
    if (m_type.starts_with("fullyconnection")) return {fullyConnected()};
    if (m_op == "MaxPool" || m_op == "AveragePool") return {pooling()};
    if (m_op == "LayerNormalization") return {layerNorm()};
    if (m_op == "BatchNormalization") return {batchNorm()};
    if (m_op == "Softmax" || m_op == "LogSoftmax") return {softmax()};
    if (m_op == "ArgMax" || m_op == "ArgMin") return {placeOfExtreme()};
    if (m_op.starts_with("Reduce")) return {reduction()};
    if (m_op == "Cast") return {cast()};
    if (m_op == "Transpose") return {ofFirst({{"perm", required(integersOf({"perm"}, 1), "perm")}})};
    if (m_op == "Gather") return {gather()};
    if (m_type == "relu6") return {relu6()};
    if (m_type == "biasadd") return {biasAdd()};
    return asInOnnx();
  }

  /// The first of these attributes that is there; null if none is.
  const AttributeValue* read(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      const auto found = std::ranges::find(m_given.attributes, spelling::normalized(name),
                                           [](const Attribute& each) { return spelling::normalized(each.name); });
      if (found == m_given.attributes.end()) continue;
      m_read.insert(spelling::normalized(name));
      return &found->value;
    }
    return nullptr;
  }

  /// From an attribute, or else from the constant input at `slot`.
  std::optional<Extents> integersOf(std::initializer_list<std::string_view> names, std::size_t slot = SIZE_MAX) {
    if (const AttributeValue* value = read(names)) {
      if (const auto* one = std::get_if<std::int64_t>(value)) return Extents{*one};
      if (const auto* several = std::get_if<Extents>(value)) return *several;
      throw badInput("'{}' does not hold whole numbers", *names.begin());
    }
    if (!m_assembly.has(slot)) return {};
    const auto& elements = m_assembly.tensorAt(slot).elements;
    if (!elements) throw badInput("item {} of 'input_desc' needs a 'const_value'", slot + 1);
    return Extents(std::from_range, *elements | std::views::transform(truncated));
  }

  std::int64_t integerOf(std::initializer_list<std::string_view> names, std::int64_t otherwise,
                         std::size_t slot = SIZE_MAX) {
    const Extents values = integersOf(names, slot).value_or(Extents{otherwise});
    if (values.size() != 1) throw badInput("'{}' has several values, and ONNX's {} takes one", *names.begin(), m_op);
    return values[0];
  }

  template <class T>
  T valueOf(std::initializer_list<std::string_view> names, const T& otherwise) {
    const AttributeValue* value = read(names);
    if (value && !std::holds_alternative<T>(*value)) throw badInput("'{}' has the wrong type", *names.begin());
    return value ? std::get<T>(*value) : otherwise;
  }

  static Extents required(std::optional<Extents> values, std::string_view name) {
    if (!values) throw badInput("it needs '{}'", name);
    return std::move(*values);
  }

  ValueId ofFirst(std::vector<Attribute> attributes) {
    return m_assembly.chief(m_op, {m_assembly.operand(0)}, std::move(attributes))[0];
  }

  [[nodiscard]] std::size_t rankAt(std::size_t slot) const {
    const auto& axes = m_assembly.tensorAt(slot).axes;
    if (!axes) throw badInput("item {} of 'input_desc' needs a known rank", slot + 1);
    return axes->size();
  }

  /// ONNX's order of the axes of the image at `slot`.
  [[nodiscard]] std::string_view channelsFirst(std::size_t slot = 0) const {
    if (rankAt(slot) != 4 && rankAt(slot) != 5) throw badInput("item {} of 'input_desc' needs 4 or 5 axes", slot + 1);
    return rankAt(slot) == 4 ? "NCHW" : "NCDHW";
  }

  std::string imageFormat(std::size_t slot = 0) {
    const auto stated = valueOf<std::string>({"data_format"}, std::string(channelsFirst(slot)));
    return m_assembly.tensorAt(slot).format.empty() ? stated : m_assembly.tensorAt(slot).format;
  }

  ValueId inDescribedFormat(ValueId image, const std::string& format, std::size_t slot = 0) {
    const std::string& own = m_assembly.described().outputs[0].format;
    return m_assembly.reordered(image, channelsFirst(slot), own.empty() ? format : own);
  }

  /// A window's sizes, which ATC gives for the batch and the channels too.
  static Extents spatial(const Extents& values, std::string_view format, std::string_view name) {
    const std::size_t count = format.size() - 2;
    if (values.size() == count) return values;
    if (values.size() == 1) return Extents(count, values[0]);
    if (values.size() != format.size()) throw badInput("'{}' needs {} values", name, format.size());
    Extents sizes;
    for (const char letter : std::string_view("DHW")) {
      if (format.contains(letter)) sizes.push_back(values[format.find(letter)]);
    }
    return sizes;
  }

  std::vector<Attribute> window(std::string_view format) {
    const std::size_t count = format.size() - 2;
    std::vector<Attribute> attributes{
        {"strides", spatial(integersOf({"strides", "stride"}).value_or(Extents{1}), format, "strides")},
        {"dilations", spatial(integersOf({"dilations", "dilation"}).value_or(Extents{1}), format, "dilations")}};
    const std::string mode = spelling::normalized(valueOf<std::string>({"padding", "padding_mode"}, ""));
    const Extents pads = integersOf({"pads", "pad"}).value_or(Extents(2 * count));
    if (mode == "same" || std::ranges::contains(pads, -1)) {
      attributes.emplace_back("auto_pad", "SAME_UPPER");
    } else if (mode != "valid") {
      if (pads.size() != 2 * count) throw badInput("'pads' needs {} values", 2 * count);
      // From top, bottom, left, right to top, left, bottom, right.
      Extents ordered(std::from_range, pads | std::views::stride(2));
      ordered.append_range(pads | std::views::drop(1) | std::views::stride(2));
      attributes.emplace_back("pads", ordered);
    }
    return attributes;
  }

  /// Weights that keep the variance of a signal, where each of `results` sums its share of them.
  ValueId kernelAt(std::size_t slot, std::int64_t results) {
    const auto count = static_cast<double>(elementCount(m_assembly.tensorAt(slot).extents().value_or(Extents())));
    return m_assembly.weight(slot, 0, std::sqrt(3 * static_cast<double>(results) / std::max(count, 1.0)));
  }

  /// The size of the axis of this letter; 0 if it is open.
  [[nodiscard]] std::int64_t sizeAt(std::size_t slot, std::string_view format, char letter) const {
    const auto& axes = m_assembly.tensorAt(slot).axes;
    const std::size_t axis = format.find(letter);
    return axes && axis < axes->size() && !(*axes)[axis].isOpen() ? (*axes)[axis].least : 0;
  }

  ValueId convolution() {
    // Some transposed ones take the sizes of their result first.
    const std::size_t first = m_op == "ConvTranspose" && rankAt(0) == 1 ? 1 : 0;
    const std::string format = imageFormat(first);
    const std::string_view own = m_assembly.tensorAt(first + 1).format;
    const std::string_view filterFormat = own.empty() ? channelsFirst(first) : own;
    const ValueId image = m_assembly.reordered(m_assembly.operand(first), format, channelsFirst(first));
    const std::int64_t channels = sizeAt(first, format, 'C');
    const std::int64_t perGroup = sizeAt(first + 1, filterFormat, 'C');
    ValueId filter = kernelAt(first + 1, sizeAt(first + 1, filterFormat, 'N'));
    std::int64_t groups = integerOf({"groups", "group"}, 1);
    if (m_type.starts_with("depthwise")) {
      // Its filter has the image's channels, and a multiplier where others have the results.
      filter = m_assembly.reordered(filter, filterFormat, "CNHW");
      filter = m_assembly.reshaped(filter,
                                   {-1, 1, sizeAt(first + 1, filterFormat, 'H'), sizeAt(first + 1, filterFormat, 'W')});
      groups = channels > 0 ? channels : perGroup;
    } else {
      filter = m_assembly.reordered(filter, filterFormat, channelsFirst(first));
      if (m_op == "Conv" && groups == 1 && perGroup > 0 && channels > perGroup && channels % perGroup == 0)
        groups = channels / perGroup;
    }
    std::vector<ValueId> inputs{image, filter};
    if (m_assembly.has(first + 2)) inputs.push_back(m_assembly.weight(first + 2, 0, 0.1));
    std::vector<Attribute> attributes = window(format);
    attributes.emplace_back("group", groups);
    if (const auto extra = integersOf({"output_padding"}); extra && m_op == "ConvTranspose")
      attributes.emplace_back("output_padding", spatial(*extra, format, "output_padding"));
    read({"input_size"});
    return inDescribedFormat(m_assembly.chief(m_op, inputs, attributes)[0], format, first);
  }

  ValueId pooling() {
    const std::string format = imageFormat();
    const ValueId image = m_assembly.reordered(m_assembly.operand(0), format, channelsFirst());
    if (m_type == "pooling" && integerOf({"mode"}, 0) == 1) m_op = "AveragePool";
    std::vector<Attribute> attributes = window(format);
    const std::optional<Extents> sizes = integersOf({"ksize", "window", "kernel_shape"});
    const std::int64_t roundsUp = m_type == "pooling" ? 1 - integerOf({"ceil_mode"}, 0) : integerOf({"ceil_mode"}, 0);
    if (integerOf({"global_pooling"}, 0) != 0)
      return inDescribedFormat(m_assembly.chief("Global" + m_op, {image})[0], format);
    attributes.emplace_back("kernel_shape", spatial(required(sizes, "ksize"), format, "ksize"));
    attributes.emplace_back("ceil_mode", roundsUp);
    if (m_op == "AveragePool") attributes.emplace_back("count_include_pad", 1 - integerOf({"exclusive"}, 1));
    return inDescribedFormat(m_assembly.chief(m_op, {image}, attributes)[0], format);
  }

  ValueId withLastAxesSwapped(ValueId value, std::size_t rank) {
    if (rank < 2) throw badInput("a vector cannot be transposed");
    Extents order(std::from_range, std::views::iota(std::int64_t{0}, static_cast<std::int64_t>(rank)));
    std::swap(order[rank - 2], order[rank - 1]);
    return m_assembly.aside("Transpose", {value}, {{"perm", order}});
  }

  ValueId withBias(ValueId sums) {
    return m_assembly.has(2) ? m_assembly.aside("Add", {sums, m_assembly.weight(2, 0, 0.1)}) : sums;
  }

  ValueId product() {
    using Names = std::vector<std::string_view>;
    const bool turnsLeft = integerOf({"transpose_x1", "adj_x1"}, 0) != 0;
    const bool turnsRight = integerOf({"transpose_x2", "adj_x2"}, 0) != 0;
    ValueId left = m_assembly.operand(0, turnsLeft ? Names{"inner", "rows"} : Names{"rows", "inner"});
    const std::optional<Extents> matrix = m_assembly.tensorAt(1).extents();
    ValueId right = matrix && matrix->size() == 2
                        ? kernelAt(1, (*matrix)[turnsRight ? 0 : 1])
                        : m_assembly.operand(1, turnsRight ? Names{"columns", "inner"} : Names{"inner", "columns"});
    if (turnsLeft) left = withLastAxesSwapped(left, rankAt(0));
    if (turnsRight) right = withLastAxesSwapped(right, rankAt(1));
    return withBias(m_assembly.chief(m_op, {left, right})[0]);
  }

  ValueId fullyConnected() {
    const bool hasResultsLast = integerOf({"transpose"}, 0) != 0;
    const auto flat = [&](ValueId value, std::int64_t axis) {
      return m_assembly.aside("Flatten", {value}, {{"axis", axis}});
    };
    const ValueId rows = flat(m_assembly.operand(0), integerOf({"axis"}, 1));
    const ValueId weights = flat(kernelAt(1, integerOf({"num_output"}, 1)), 1);
    return withBias(m_assembly.chief(m_op, {rows, weights}, {{"transB", std::int64_t{hasResultsLast ? 0 : 1}}})[0]);
  }

  ValueId layerNorm() {
    std::vector<ValueId> inputs{m_assembly.operand(0), m_assembly.weight(1, 1, 0.1)};
    if (m_assembly.has(2)) inputs.push_back(m_assembly.weight(2, 0, 0.1));
    read({"begin_params_axis"});  // the shapes say it
    const std::int64_t axis = integerOf({"begin_norm_axis", "axis"}, -static_cast<std::int64_t>(rankAt(1)));
    return m_assembly.chief(m_op, inputs, {{"axis", axis}, {"epsilon", valueOf({"epsilon"}, 1e-7F)}})[0];
  }

  ValueId batchNorm() {
    if (integerOf({"is_training"}, 0) != 0) m_warnings.push_back(formatted("'{}' is run as in inference", m_given.op));
    if (m_type.starts_with("bninference")) throw badInput("describe it as BatchNorm");
    const std::string format = imageFormat();
    const std::vector<ValueId> inputs{m_assembly.reordered(m_assembly.operand(0), format, channelsFirst()),
                                      m_assembly.weight(1, 1, 0.1), m_assembly.weight(2, 0, 0.1),
                                      m_assembly.weight(3, 0, 0.1), m_assembly.weight(4, 1, 0.1)};
    return inDescribedFormat(m_assembly.chief(m_op, inputs, {{"epsilon", valueOf({"epsilon"}, 1e-4F)}})[0], format);
  }

  ValueId softmax() { return ofFirst({{"axis", integerOf({"axes", "axis"}, -1)}}); }

  ValueId placeOfExtreme() {
    return ofFirst({{"axis", integerOf({"dimension", "axis"}, 0, 1)}, {"keepdims", integerOf({"keep_dims"}, 0)}});
  }

  ValueId reduction() {
    std::vector<ValueId> inputs{m_assembly.operand(0)};
    if (const auto axes = integersOf({"axes", "axis"}, 1))
      inputs.push_back(m_assembly.constant(Tensor::ofIntegers({std::ssize(*axes)}, *axes)));
    return m_assembly.chief(m_op, inputs, {{"keepdims", integerOf({"keep_dims", "keepdims"}, 0)}})[0];
  }

  ValueId cast() {
    read({"dst_type"});  // the output says it
    read({"truncate"});
    return ofFirst({{"to", std::int64_t{std::to_underlying(m_assembly.described().outputs[0].type)}}});
  }

  ValueId gather() {
    const std::vector<ValueId> inputs{m_assembly.operand(0), m_assembly.operand(1, {"lists", "indices"})};
    return m_assembly.chief(m_op, inputs, {{"axis", integerOf({"axis"}, 0, 2)}})[0];
  }

  ValueId relu6() {
    const auto bound = [&](double value) {
      return m_assembly.constant(tensorOfReals(m_assembly.tensorAt(0).type, {}, {&value, 1}));
    };
    return m_assembly.chief(m_op, {m_assembly.operand(0), bound(0), bound(6)})[0];
  }

  ValueId biasAdd() {
    const ValueId values = m_assembly.operand(0);
    ValueId bias = m_assembly.weight(1, 0, 0.1);
    const std::string& own = m_assembly.tensorAt(0).format;
    const auto format = valueOf<std::string>({"data_format"}, own);
    if (format.starts_with("NC") && rankAt(0) > 2) {
      Extents sizes(rankAt(0) - 1, 1);
      sizes[0] = -1;
      bias = m_assembly.reshaped(bias, sizes);
    }
    return m_assembly.chief(m_op, {values, bias})[0];
  }

  /// The inputs in their order, and the attributes that ONNX has too.
  std::vector<ValueId> asInOnnx() {
    static const std::multimap<std::string_view, std::string_view> otherNames{{"alpha", "negative_slope"},
                                                                              {"axis", "concat_dim"},
                                                                              {"axis", "split_dim"},
                                                                              {"num_outputs", "num_split"},
                                                                              {"blocksize", "block_size"}};
    const OperatorDocs docs = operatorDocs(m_assembly.model(), Node{.op = m_op}).value_or(OperatorDocs());
    std::vector<Attribute> attributes;
    for (const OperatorDocs::AttributeDocs& known : docs.attributes) {
      const AttributeValue* value = read({known.name});
      for (auto [other, end] = otherNames.equal_range(known.name); !value && other != end; ++other)
        value = read({other->second});
      if (value) attributes.emplace_back(known.name, *value);
    }
    std::vector<ValueId> inputs(m_assembly.described().inputs.size());
    for (std::size_t slot = 0; slot < inputs.size(); ++slot)
      inputs[slot] = m_assembly.has(slot) ? operandOrSizes(slot) : none;
    return m_assembly.chief(m_op, inputs, attributes, m_assembly.described().outputs.size());
  }

  /// ONNX takes shapes, axes and the like as int64 alone.
  ValueId operandOrSizes(std::size_t slot) {
    const DescribedTensor& tensor = m_assembly.tensorAt(slot);
    constexpr auto takers =
        std::to_array<std::string_view>({"Reshape", "Expand", "Tile", "Squeeze", "Unsqueeze", "TopK"});
    if (slot == 0 || !tensor.elements || !std::ranges::contains(takers, m_op)) return m_assembly.operand(slot);
    return m_assembly.constant(tensorOfReals(ElementType::Int64, {std::ssize(*tensor.elements)}, *tensor.elements));
  }

  Assembly& m_assembly;
  const Node& m_given;
  std::vector<std::string>& m_warnings;
  std::string m_type;  ///< ATC's, normalized
  std::string m_op;    ///< ONNX's
  /// The attributes that have been taken in, and those that say nothing beyond the tensors; normalized.
  std::set<std::string, std::less<>> m_read{"n", "dtype", "offset-x"};
};

}  // namespace

void translateOperator(Assembly& assembly, std::vector<std::string>& warnings) {
  Translation(assembly, warnings).run();
}

}  // namespace fusescope::importing
