#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/node_path.h"

namespace fusescope {

/// A rewrite or clustering rule that was applied at some place, or refused there.
struct Decision {
  std::string rule;  ///< its switch's name
  bool applied = false;
  std::vector<NodePath> nodes;  ///< the original nodes concerned, the chief one first
  std::string reason;           ///< of a refusal: "'relu3' is also a graph output"
  bool isSwitchedOff = false;   ///< the Recipe refused it, at this place alone
};

/// A choice that planning makes by its cost model, and that measuring may better. Every value gives the same results,
/// but for rounding. Its key follows from shapes alone, so repeated blocks and other models share it.
struct Knob {
  /// In the order that they are searched, as each may change the knobs of those after it.
  enum class Kind : std::uint8_t { Boundary, Tile, Implementation, Layout, Blocking };

  Kind kind = Kind::Blocking;
  std::string key;                  ///< "register-tile:1x3136x64x3x3x64:float32"
  std::vector<std::string> values;  ///< the cost model's first, and then the likeliest
  std::string value;                ///< the one in force
  std::vector<NodePath> nodes;      ///< the original nodes of the kernel's chief node
};

/// What a node computes in, from the widest to the narrowest. Their names are in optimizer/precision/choices.h.
enum class Precision : std::uint8_t {
  Own,  ///< whatever the model has
  Fp32,
  Int8Weights,  ///< only its weights are quantized
  Int4Weights,
  Fp16,
  Bf16,
  Int8,
};

/// The precision of a node of the rewritten model, and how it came by it. Nodes that compute no floats have none.
struct PrecisionDecision {
  std::vector<NodePath> nodes;  ///< the original nodes whose work it does, the chief one first
  std::string result;           ///< the name of its first result
  Precision wanted = Precision::Own;
  Precision given = Precision::Own;  ///< `Own` for what is neither float32 nor of 16 bits
  std::string rule;                  ///< that decided: "set for every Softmax"
  std::string remark;                ///< why it is not as wanted, or what was done to a constant; mostly empty
};

/// Why a tensor goes through memory from one cluster to another, and what would change that.
struct Obstacle {
  enum class Remedy : std::uint8_t {
    None,
    SwitchOn,         ///< `rule`, everywhere and at `node`
    Join,             ///< after `node`
    GenerateKernels,  ///< in the place of oneDNN's
    DropOutput,       ///< `node`'s
  };

  std::string reason;
  Remedy remedy = Remedy::None;
  std::string rule;
  NodePath node;
};

}  // namespace fusescope
