#pragma once

#include <QString>
#include <vector>

#include "renderers/diagram.h"

namespace fusescope {

/// The items that match every word of the query, from the top of the diagram down. Case does not matter.
///   conv1           in a name, an operator, a shape or a type
///   op:Conv         that operator exactly; `op:Reduce*` for a prefix
///   name:layer1     in the name of a node, a block or a result
///   shape:64,56,56  axes in a result's shape; `[1, 64, *, *]` is a whole shape
///   type:int64      a result's element type
///   /conv[12]$/     a regular expression, on names and operators; `re:` in front does the same
/// Throws if a regular expression is not valid.
std::vector<ItemId> search(const Diagram& diagram, const QString& query);

}  // namespace fusescope
