#include "backends/cpu/onednn.h"

#include <omp.h>
#include <oneapi/dnnl/dnnl.hpp>

#include <algorithm>
#include <array>
#include <ranges>

#include "model/error.h"
#include "optimizer/schedule.h"

namespace fusescope::cpu {
namespace {

using Layout = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
constexpr auto f32 = dnnl::memory::data_type::f32;
constexpr auto inference = dnnl::prop_kind::forward_inference;

Layout rowMajor(const Extents& extents) { return {extents, f32, rowMajorStrides(extents)}; }
Layout anyLayout(const Extents& extents) { return {extents, f32, Tag::any}; }
Layout channelsLast(const Extents& extents) {
  constexpr std::array tags{Tag::nwc, Tag::nhwc, Tag::ndhwc};
  return {extents, f32, tags.at(extents.size() - 3)};
}

/// Of a convolution's weights that change in each run: [window..., input, group, output].
Layout outputsLast(const Extents& window, bool hasGroups) {
  constexpr std::array plain{Tag::wio, Tag::hwio, Tag::dhwio};
  constexpr std::array grouped{Tag::wigo, Tag::hwigo, Tag::dhwigo};
  return {window, f32, hasGroups ? grouped.at(window.size() - 4) : plain.at(window.size() - 3)};
}

/// A primitive with its arguments. Constant weights are its own; the others are pointed at the operands for each run.
class Primitive {
 public:
  Primitive(const kernel::Program& program, const kernel::HeavyOp& op) {
    for (const auto& ids : {op.inputs, op.outputs}) {
      for (const kernel::StageId id : ids) m_stages.push_back(&program.stages[id]);
    }
    m_attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    std::visit([&](const auto& kind) { prepare(kind); }, op.kind);
  }

  void run(std::span<const Operand> operands) {
    for (auto& [slot, memory] : m_operands) memory.set_data_handle(const_cast<std::byte*>(operands[slot].data));
    m_primitive.execute(m_stream, m_arguments);
    m_stream.wait();
  }

 private:
  [[nodiscard]] const Extents& extents(std::size_t slot) const { return m_stages[slot]->extents; }
  [[nodiscard]] const float* weights(std::size_t slot) const {
    return m_stages[slot]->constant.value_or(Tensor()).as<float>().data();
  }

  [[nodiscard]] bool packsWeights() const { return m_stages[1]->constant.has_value(); }

  void bindOperand(int role, std::size_t slot, const Layout& layout) {
    m_arguments[role] = m_operands.emplace_back(slot, dnnl::memory(layout, m_engine, DNNL_MEMORY_NONE)).second;
  }

  void pack(int role, const float* elements, const Layout& given, const Layout& wanted) {
    dnnl::memory source(given, m_engine, const_cast<float*>(elements));
    dnnl::memory& packed = m_arguments[role] = dnnl::memory(wanted, m_engine);
    dnnl::reorder(source, packed).execute(m_stream, source, packed);
    m_stream.wait();
  }

  void takeWeights(const Layout& ofConstant, const Layout& wanted) {
    if (packsWeights()) {
      pack(DNNL_ARG_WEIGHTS, weights(1), ofConstant, wanted);
    } else {
      bindOperand(DNNL_ARG_WEIGHTS, 1, wanted);
    }
  }

  void create(const dnnl::primitive_desc& description) {
    m_primitive = dnnl::primitive(description);
    m_arguments[DNNL_ARG_SCRATCHPAD] = dnnl::memory(description.scratchpad_desc(), m_engine);
  }

  void prepare(const kernel::Convolution& convolution) {
    const std::size_t result = m_stages.size() - 1;
    const bool hasBias = result > 2;
    // oneDNN names the axes [group, output, input, window...], whichever way they lie.
    Extents window = extents(1);
    window[0] /= convolution.groups;
    if (convolution.groups > 1) window.insert(window.begin(), convolution.groups);
    Extents strides = rowMajorStrides(window);
    if (const std::size_t first = convolution.groups > 1 ? 1 : 0; convolution.transposed) {
      std::swap(window[first], window[first + 1]);
      std::swap(strides[first], strides[first + 1]);
    }
    Extents gaps = convolution.dilations;
    for (std::int64_t& gap : gaps) --gap;

    const Layout image = channelsLast(extents(0));
    const Layout output = channelsLast(extents(result));
    const Layout bias = hasBias ? rowMajor(extents(2)) : Layout();
    const Layout filter = packsWeights() ? anyLayout(window) : outputsLast(window, convolution.groups > 1);
    const auto describe = [&]<class Kind>(dnnl::algorithm algorithm) -> dnnl::primitive_desc {
      return typename Kind::primitive_desc(m_engine, inference, algorithm, image, filter, bias, output,
                                           convolution.strides, gaps, convolution.padsBefore, convolution.padsAfter,
                                           m_attributes);
    };
    const dnnl::primitive_desc description =
        convolution.transposed ? describe.operator()<dnnl::deconvolution_forward>(dnnl::algorithm::deconvolution_direct)
                               : describe.operator()<dnnl::convolution_forward>(dnnl::algorithm::convolution_direct);
    create(description);
    bindOperand(DNNL_ARG_SRC, 0, image);
    bindOperand(DNNL_ARG_DST, result, output);
    takeWeights(Layout(window, f32, strides), description.weights_desc(0));
    if (hasBias) pack(DNNL_ARG_BIAS, weights(2), bias, bias);
  }

  void prepare(const kernel::MatrixProduct& /*product*/) {
    const Layout right = packsWeights() ? anyLayout(extents(1)) : rowMajor(extents(1));
    const dnnl::matmul::primitive_desc description(m_engine, rowMajor(extents(0)), right, rowMajor(extents(2)),
                                                   m_attributes);
    create(description);
    bindOperand(DNNL_ARG_SRC, 0, rowMajor(extents(0)));
    bindOperand(DNNL_ARG_DST, 2, rowMajor(extents(2)));
    takeWeights(rowMajor(extents(1)), description.weights_desc());
  }

  void prepare(const kernel::Lstm& lstm) {
    constexpr std::int64_t gates = 4;
    constexpr std::array flows{dnnl::rnn_direction::unidirectional_left2right,
                               dnnl::rnn_direction::unidirectional_right2left,
                               dnnl::rnn_direction::bidirectional_concat};
    const std::int64_t directions = extents(1)[0];
    const std::int64_t hidden = extents(2)[2];
    const Layout sequence = rowMajor(extents(0));
    const Layout results = rowMajor({extents(0)[0], extents(0)[1], directions * hidden});
    const Layout state = rowMajor({1, directions, extents(0)[1], hidden});
    const Layout bias = rowMajor({1, directions, gates, hidden});
    const auto matrix = [&](std::size_t slot) { return Extents{1, directions, extents(slot)[2], gates, hidden}; };
    const dnnl::lstm_forward::primitive_desc description(
        m_engine, inference, flows.at(std::to_underlying(lstm.direction)), sequence, state, state, anyLayout(matrix(1)),
        anyLayout(matrix(2)), bias, results, state, state, m_attributes);
    create(description);
    bindOperand(DNNL_ARG_SRC_LAYER, 0, sequence);
    bindOperand(DNNL_ARG_SRC_ITER, 4, state);
    bindOperand(DNNL_ARG_SRC_ITER_C, 5, state);
    bindOperand(DNNL_ARG_DST_LAYER, 6, results);
    bindOperand(DNNL_ARG_DST_ITER, 7, state);
    bindOperand(DNNL_ARG_DST_ITER_C, 8, state);

    // ONNX orders the gates input, output, forget, cell; oneDNN input, forget, cell, output.
    const auto reordered = [&](std::vector<float> elements) {
      const std::int64_t gate = std::ssize(elements) / directions / gates;
      for (auto first = elements.begin(); first != elements.end(); first += gates * gate) {
        std::rotate(first + gate, first + (2 * gate), first + (gates * gate));
      }
      return elements;
    };
    const auto packMatrix = [&](int role, std::size_t slot, const Layout& wanted) {
      pack(role, reordered({weights(slot), weights(slot) + elementCount(extents(slot))}).data(),
           Layout(matrix(slot), f32, Tag::ldgoi), wanted);
    };
    packMatrix(DNNL_ARG_WEIGHTS_LAYER, 1, description.weights_layer_desc());
    packMatrix(DNNL_ARG_WEIGHTS_ITER, 2, description.weights_iter_desc());
    // ONNX has a bias for the input and another for the state.
    std::vector<float> sums;
    for (const auto both : std::span(weights(3), elementCount(extents(3))) | std::views::chunk(2 * gates * hidden)) {
      for (std::int64_t unit = 0; unit < gates * hidden; ++unit)
        sums.push_back(both[unit] + both[unit + (gates * hidden)]);
    }
    pack(DNNL_ARG_BIAS, reordered(sums).data(), bias, bias);
  }

  std::vector<const kernel::Stage*> m_stages;  ///< by operand
  dnnl::engine m_engine{dnnl::engine::kind::cpu, 0};
  dnnl::stream m_stream{m_engine};
  dnnl::primitive_attr m_attributes;
  dnnl::primitive m_primitive;
  std::unordered_map<int, dnnl::memory> m_arguments;
  std::vector<std::pair<std::size_t, dnnl::memory>> m_operands;
};

}  // namespace

LibraryCall prepareOneDnn(const kernel::Program& program, const kernel::HeavyOp& op, int threads) {
  omp_set_num_threads(threads);
  try {
    return [primitive = std::make_shared<Primitive>(program, op), threads](std::span<const Operand> operands) {
      omp_set_num_threads(threads);
      primitive->run(operands);
    };
  } catch (const dnnl::error& error) {
    throw badInput("oneDNN cannot run it ({}); choose generated heavy kernels", error.what());
  }
}

}  // namespace fusescope::cpu
