#include "model/steps/control.h"

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>

#include "model/kernel/copying.h"
#include "model/numeric.h"
#include "model/ops/any_elements.h"
#include "model/ops/control_flow.h"
#include "model/ops/operator.h"

namespace fusescope {
namespace {

using Tensors = std::vector<Tensor>;

/// A control node at work.
class ControlCall : public ops::HostCall {
 public:
  ControlCall(const Step& step, int opset, std::span<const Tensor> inputs, const BodyRunner& runBody)
      : HostCall(*step.graph, step.node(), opset, inputs), m_step(step), m_runBody(runBody) {}

  [[nodiscard]] Tensors runIf() const {
    return m_runBody(m_step.bodies[numberIn(tensor(0), "condition") != 0 ? 0 : 1], {});
  }

  [[nodiscard]] Tensors runLoop() const {
    const std::int64_t limit = has(0) ? numberIn(tensor(0), "trip count") : std::numeric_limits<std::int64_t>::max();
    bool goesOn = !has(1) || numberIn(tensor(1), "condition") != 0;
    Tensors states = tensorsFrom(ops::loopControls, inputCount());
    require(body().outputs.size() > states.size(), "its body has too few outputs");
    std::vector<Tensors> scans(body().outputs.size() - 1 - states.size());
    for (std::int64_t turn = 0; turn < limit && goesOn; ++turn) {
      Tensors arguments{loopControl(0, turn), loopControl(1, 1)};
      arguments.append_range(states);
      const Tensors results = m_runBody(m_step.bodies[0], arguments);
      goesOn = numberIn(results[0], "condition") != 0;
      distribute(std::span(results).subspan(1), states, scans);
    }
    for (const auto& [place, scan] : std::views::enumerate(scans))
      states.push_back(stacked(scan, 0, body().outputs[body().outputs.size() - scans.size() + place]));
    return states;
  }

  [[nodiscard]] Tensors runScan() const {
    const std::size_t first = firstScanInput(0);
    return scanned(tensorsFrom(0, first), tensorsFrom(first, inputCount()), "scan_input_directions");
  }

  /// Before opset 9, everything has a batch axis, and the first input may give each sequence's length.
  [[nodiscard]] Tensors runBatchedScan() const {
    const std::size_t first = firstScanInput(1);
    const Extents& extents = tensor(first).extents();
    require(extents.size() >= 2, "what it scans needs a batch axis and a sequence axis");
    const Extents lengths = has(0) ? tensor(0).toIntegers() : Extents(extents[0], extents[1]);
    require(std::ssize(lengths) == extents[0], "it has {} lengths for a batch of {}", lengths.size(), extents[0]);
    std::vector<Tensors> results(body().outputs.size());
    for (const auto& [item, length] : std::views::enumerate(lengths)) {
      require(length > 0 && length <= extents[1], "a sequence's length is {}, of {}", length, extents[1]);
      Tensors states = tensorsFrom(1, first);
      Tensors sequences = tensorsFrom(first, inputCount());
      for (Tensor& state : states) state = sliceOf(state, 0, item);
      for (Tensor& sequence : sequences) sequence = withLength(sliceOf(sequence, 0, item), length);
      for (const auto& [place, result] : std::views::enumerate(scanned(states, sequences, "directions")))
        results[place].push_back(place < std::ssize(states) ? result : withLength(result, extents[1]));
    }
    Tensors outputs;
    for (const auto& [items, id] : std::views::zip(results, body().outputs)) outputs.push_back(stacked(items, 0, id));
    return outputs;
  }

  [[nodiscard]] Tensors runSequenceMap() const {
    require(tensor(0).container() == Container::Sequence, "it takes a sequence, not {}", tensor(0).describe());
    const std::size_t length = tensor(0).items().size();
    Tensors noStates;
    std::vector<Tensors> results(body().outputs.size());
    for (std::size_t item = 0; item < length; ++item) {
      Tensors arguments = tensorsFrom(0, inputCount());
      for (Tensor& argument : arguments) {
        if (!argument.container()) continue;
        require(argument.items().size() == length, "its sequences differ in length");
        argument = Tensor(argument.items()[item]);
      }
      distribute(m_runBody(m_step.bodies[0], arguments), noStates, results);
    }
    Tensors outputs;
    for (const auto& [items, id] : std::views::zip(results, body().outputs)) {
      const ElementType type = items.empty() ? body().values[id].type.element : items[0].type();
      outputs.push_back(Tensor::holding(Container::Sequence, type, items));
    }
    return outputs;
  }

 private:
  [[nodiscard]] const Graph& body() const { return *m_step.bodies[0].graph; }

  [[nodiscard]] Tensors tensorsFrom(std::size_t first, std::size_t end) const {
    Tensors tensors;
    for (std::size_t slot = first; slot < end; ++slot) tensors.push_back(tensor(slot));
    return tensors;
  }

  [[nodiscard]] std::int64_t numberIn(const Tensor& tensor, std::string_view what) const {
    require(tensor.size() == 1 && !tensor.container() && isNumeric(tensor.type()), "its {} must be one number, not {}",
            what, tensor.describe());
    return integerAt(tensor.type(), tensor.bytes().data(), 0);
  }

  /// The counter or the condition, as the body takes it.
  [[nodiscard]] Tensor loopControl(std::size_t slot, std::int64_t number) const {
    const TensorType type = ops::iterationInputType(graph(), node(), slot);
    return tensorOfIntegers(type.element, type.extents().value_or(Extents()), {&number, 1});
  }

  /// A body's results are its new states, and then an item for each list.
  static void distribute(std::span<const Tensor> results, Tensors& states, std::vector<Tensors>& lists) {
    std::ranges::copy(results.first(states.size()), states.begin());
    for (auto&& [list, item] : std::views::zip(lists, results.subspan(states.size()))) list.push_back(item);
  }

  [[nodiscard]] std::size_t firstScanInput(std::int64_t firstState) const {
    const std::int64_t count = integer("num_scan_inputs");
    const auto first = static_cast<std::int64_t>(inputCount()) - std::max<std::int64_t>(count, 0);
    require(count > 0 && first >= firstState, "it cannot scan {} of its inputs", count);
    require(std::ssize(body().outputs) >= first - firstState, "its body has too few outputs");
    return first;
  }

  /// An entry of a list of axes or directions, which are 0 by default.
  [[nodiscard]] std::int64_t entry(std::string_view list, std::size_t place) const {
    const auto* entries = find<Extents>(list);
    return entries && place < entries->size() ? (*entries)[place] : 0;
  }

  [[nodiscard]] Tensors scanned(Tensors states, const Tensors& sequences, std::string_view directions) const {
    std::vector<int> axes;
    for (const auto& [place, sequence] : std::views::enumerate(sequences)) {
      axes.push_back(axis(entry("scan_input_axes", place), static_cast<int>(sequence.extents().size())));
      require(sequence.extents()[axes.back()] == sequences[0].extents()[axes[0]], "its sequences differ in length");
    }
    const std::int64_t length = sequences[0].extents()[axes[0]];
    std::vector<Tensors> scans(body().outputs.size() - states.size());
    for (std::int64_t turn = 0; turn < length; ++turn) {
      Tensors arguments = states;
      for (const auto& [place, sequence] : std::views::enumerate(sequences))
        arguments.push_back(sliceOf(sequence, axes[place], entry(directions, place) == 0 ? turn : length - 1 - turn));
      distribute(m_runBody(m_step.bodies[0], arguments), states, scans);
    }
    for (auto&& [place, scan] : std::views::enumerate(scans)) {
      if (entry("scan_output_directions", place) != 0) std::ranges::reverse(scan);
      const ValueId result = body().outputs[body().outputs.size() - scans.size() + place];
      states.push_back(stacked(scan, entry("scan_output_axes", place), result));
    }
    return states;
  }

  void requireTensor(const Tensor& tensor) const {
    require(!tensor.container(), "it scans only tensors, not {}", tensor.describe());
  }

  /// For elements that cannot be copied as so many bytes.
  static Tensor movedBy(const char* op, std::int64_t axis, std::span<const Tensor> inputs) {
    constexpr int opset = 13;
    const Node node{
        .op = op, .inputs = std::vector<ValueId>(inputs.size()), .outputs = {0}, .attributes = {{"axis", axis}}};
    return ops::computeOnAnyElements(node, opset, inputs).front();
  }

  [[nodiscard]] Tensor sliceOf(const Tensor& tensor, int axis, std::int64_t index) const {
    requireTensor(tensor);
    Extents extents = tensor.extents();
    require(axis < std::ssize(extents) && index < extents[axis], "{} has no item {}", tensor.describe(), index);
    if (ops::needsStandIns(tensor.type()))
      return movedBy("Gather", axis, std::array{tensor, Tensor::ofIntegers({}, {&index, 1})});
    Extents strides = rowMajorStrides(extents);
    const std::int64_t start = index * strides[axis];
    extents.erase(extents.begin() + axis);
    strides.erase(strides.begin() + axis);
    if (elementCount(extents) == 0) return Tensor::filled(tensor.type(), extents, {});
    return kernel::stridedCopy(tensor, extents, start, strides);
  }

  /// Cut, or padded with zeros, along the first axis.
  [[nodiscard]] Tensor withLength(const Tensor& tensor, std::int64_t length) const {
    Extents extents = tensor.extents();
    if (!extents.empty() && extents[0] == length) return tensor;
    require(!ops::needsStandIns(tensor.type()), "sequences of {} must be whole", nameOf(tensor.type()));
    require(!extents.empty(), "what it scans needs a batch axis and a sequence axis");
    extents[0] = length;
    return Tensor::filled(tensor.type(), extents, [&](std::span<std::byte> bytes) {
      std::ranges::copy(tensor.bytes() | std::views::take(bytes.size()), bytes.begin());
    });
  }

  /// Along a new axis. With no items, the body's value `result` says what they would have been.
  [[nodiscard]] Tensor stacked(Tensors items, std::int64_t newAxis, ValueId result) const {
    const TensorType& type = body().values[result].type;
    Extents extents;
    for (const Dim& size : type.shape.value_or(Shape())) extents.push_back(size.number().value_or(0));
    if (!items.empty()) extents = items[0].extents();
    const int place = axis(newAxis, static_cast<int>(extents.size()) + 1);
    const Tensor first = items.empty() ? Tensor() : items[0];
    extents.insert(extents.begin() + place, 1);
    for (Tensor& item : items) {
      requireTensor(item);
      require(item.type() == first.type() && item.extents() == first.extents(),
              "'{}' is {} in one turn and {} in another", body().values[result].name, first.describe(),
              item.describe());
      item = item.reshaped(extents);
    }
    extents[place] = std::ssize(items);
    if (elementCount(extents) == 0) return Tensor::filled(items.empty() ? type.element : first.type(), extents, {});
    return ops::needsStandIns(first.type()) ? movedBy("Concat", place, items)
                                            : kernel::concatenate(items, extents, place);
  }

  const Step& m_step;
  const BodyRunner& m_runBody;
};

}  // namespace

std::vector<Tensor> runControl(const Step& step, int opset, std::span<const Tensor> inputs, const BodyRunner& runBody) {
  const Node& node = step.node();
  const ControlCall call(step, opset, inputs, runBody);
  Tensors results = node.is("If")            ? call.runIf()
                    : node.is("Loop")        ? call.runLoop()
                    : node.is("SequenceMap") ? call.runSequenceMap()
                    : opset < 9              ? call.runBatchedScan()
                                             : call.runScan();
  call.require(results.size() >= node.outputs.size(), "it has more outputs than its body");
  results.resize(node.outputs.size());
  return results;
}

}  // namespace fusescope
