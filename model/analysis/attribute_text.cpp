#include "model/analysis/attribute_text.h"

namespace fusescope {
namespace {

struct AttributePrinter {
  std::string operator()(std::int64_t value) const { return std::to_string(value); }
  std::string operator()(float value) const { return formatted("{}", value); }
  std::string operator()(const std::string& value) const { return value; }
  std::string operator()(const Tensor& value) const {
    return formatted("{}{}", nameOf(value.type()), toString(value.extents()));
  }
  std::string operator()(const GraphPtr& value) const {
    return formatted("a graph of {} node{}", value->nodes.size(), value->nodes.size() == 1 ? "" : "s");
  }
  std::string operator()(const Unparsed& value) const { return formatted("({} bytes)", value.bytes.size()); }
  template <class T>
  std::string operator()(const std::vector<T>& values) const {
    return "[" + joined(values, ", ", *this) + "]";
  }
};

}  // namespace

std::string toString(const AttributeValue& value) { return std::visit(AttributePrinter(), value); }

}  // namespace fusescope
