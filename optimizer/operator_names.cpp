#include "optimizer/operator_names.h"

#include <algorithm>
#include <set>
#include <vector>

#include "model/format/schemas.h"
#include "model/near_names.h"
#include "model/ops/operator.h"
#include "optimizer/option_values.h"

namespace fusescope {

std::string operatorNamed(std::string_view typed, std::span<const std::string_view> others) {
  static const std::vector<format::StandardOperator> standard = format::standardOperators();
  std::set<std::string_view> known(std::from_range, others);
  for (const format::StandardOperator& op : standard) known.insert(op.name);
  for (const ops::Operator& op : ops::allOperators()) known.insert(op.name);
  if (known.contains(typed)) return std::string(typed);
  const auto found = std::ranges::find(known, spelling::normalized(typed), spelling::normalized);
  if (found != known.end()) return std::string(*found);
  throw badInput("there is no operator '{}'{}", typed, suggestion(typed, std::vector(std::from_range, known)));
}

}  // namespace fusescope
