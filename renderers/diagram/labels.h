#pragma once

#include <QString>
#include <QStringList>
#include <span>
#include <string_view>

#include "model/graph.h"

// The words on a diagram's cards.

namespace fusescope {

/// In characters. Cards grow to fit their text, so these bound their width.
constexpr int longestLabel = 36;
constexpr int longestLine = 60;
constexpr int longestName = 1000;

/// Any bytes as one line of visible text. What is not UTF-8, and control characters, become U+FFFD.
/// Text that is too long loses its middle to an ellipsis.
QString printable(std::string_view text, int longest = longestLabel);
QString shortened(const QString& text, int longest);

/// The end of a name, which tells most: "layer.3/output/Add" of "/encoder/layer.3/output/Add_output_0".
QString shortValueName(QString name);

/// "64×3×7×7", or "scalar"
QString dimensionsOf(const Extents& extents);

/// A few lines of "weight\t64×3×7×7" or "const\t0.5". What follows a tab is set flush right.
QStringList constantLines(std::span<const Value* const> constants);

/// "4.09 G MACs · 25.6 M params", without what is zero.
QString countsLine(std::int64_t macs, std::int64_t parameters);

}  // namespace fusescope
