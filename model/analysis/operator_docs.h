#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/graph.h"

namespace fusescope {

/// What ONNX's specification says of an operator, at one opset. Descriptions are Markdown.
struct OperatorDocs {
  /// An input or an output.
  struct Parameter {
    std::string name;  ///< "W"
    std::string description;
    bool optional = false;
    bool variadic = false;  ///< the last one may stand for any number
  };

  struct AttributeDocs {
    std::string name;
    std::string type;  ///< "int", "floats"
    std::string description;
    bool required = false;
    std::optional<AttributeValue> byDefault;
  };

  int sinceOpset = 0;
  std::string description;
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;
  std::vector<AttributeDocs> attributes;  ///< by name
};

/// Absent for an operator that ONNX does not define. The first call loads every schema, so make it off the UI thread.
std::optional<OperatorDocs> operatorDocs(const Model& model, const Node& node);

}  // namespace fusescope
