#pragma once

#include <QString>
#include <QStringList>
#include <span>
#include <string_view>

#include "model/graph.h"

// The words on a diagram's cards.

namespace fusescope {

/// The end of a name, which tells most: "layer.3/output/Add" of "/encoder/layer.3/output/Add_output_0".
QString shortValueName(QString name);

/// "64×3×7×7", or "scalar"
QString dimensionsOf(const Extents& extents);

/// A few lines of "weight\t64×3×7×7" or "const\t0.5". What follows a tab is set flush right.
QStringList constantLines(std::span<const Value* const> constants);

/// "4.09 G MACs · 25.6 M params", without what is zero.
QString countsLine(std::int64_t macs, std::int64_t parameters);

}  // namespace fusescope
