#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/node_path.h"
#include "optimizer/decision.h"
#include "profiler/accuracy/verdict.h"

namespace fusescope {

/// A result of floats in the main graph that an export has before precisions are chosen.
struct TensorAccuracy {
  std::string name;
  std::string producer;         ///< "Conv 'stem/conv1'"
  std::vector<NodePath> nodes;  ///< the original nodes whose work that does, the chief one first
  int place = 0;                ///< the producer's, along the graph
  bool isOutput = false;
  ElementType type = ElementType::Float32;  ///< in the run under test

  Difference accumulated;  ///< with the errors of all nodes before it
  /// What the node itself adds when it is fed exact inputs. Absent if it is not narrowed.
  std::optional<Difference> added;
  Histograms histograms;
  double largest = 0;                    ///< the largest finite magnitude in either run
  Precision precision = Precision::Own;  ///< of its node: an int8 one gives floats again

  /// The largest number of `type` over `largest`: under 1 is an overflow.
  [[nodiscard]] double headroom() const;
  /// Likewise, if it were float16.
  [[nodiscard]] double headroomInFp16() const;
};

/// The error that a node adds when it is fed exact inputs.
struct AddedError {
  std::string tensor;           ///< its result, as in PrecisionDecision::result; a node may have several
  std::vector<NodePath> nodes;  ///< the original nodes, the chief one first
  Difference difference;        ///< infinite also if the node hides an overflow of what it reads
};

/// The first NaN or infinity along the graph that the reference does not have.
struct Overflow {
  std::string tensor;
  std::vector<NodePath> nodes;
  std::size_t sample = 0;
  /// "Pow 'norm/square' overflows float16: it reaches 1.2e+06, and the type ends at 65,504"
  std::string description;
};

struct AccuracyReport {
  std::string reference;  ///< "the model in fp32", or a file's name
  std::string tested;     ///< "our strict run", or a file's name
  bool inputsAreGenerated = false;
  Verdict verdict;
  std::vector<TensorAccuracy> tensors;  ///< along the graph, the outputs among them
  std::optional<Overflow> firstOverflow;
  std::vector<std::string> warnings;  ///< all: the verdict's, retype()'s, and those about generated inputs
};

/// What to say when a run on generated inputs finds no overflow.
constexpr std::string_view generatedInputsProveLittle =
    "nothing overflows with these precisions, but on generated inputs, which proves little: give real samples with "
    "--inputs";

}  // namespace fusescope
