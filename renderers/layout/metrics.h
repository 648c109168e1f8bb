#pragma once

#include <QFont>
#include <QSizeF>
#include <QStringView>
#include <cstdint>

#include "renderers/diagram.h"

// The measures that layout and painting must agree on, in pixels at 100%.

namespace fusescope {

enum class TextStyle : std::uint8_t { Title, Detail, Shape, Badge };
constexpr int textStyleCount = 4;

/// Layout measures text. Where there is no application object for that, this makes one that needs no display.
void requireFonts();

const QFont& fontOf(TextStyle style);
double textWidth(QStringView text, TextStyle style);
/// Whether each character is one glyph, whatever stands beside it.
bool isPlainLatin(QStringView text);

namespace metrics {

constexpr double padding = 12;      ///< inside a card, left and right
constexpr double titleHeight = 30;  ///< of a card's first line, and of an open block's header
constexpr double lineHeight = 15;
constexpr double iconWidth = 15;   ///< of the chevron before a block's title
constexpr double badgeWidth = 58;  ///< kept free on the right of a title, so that an overlay moves nothing
constexpr double mixHeight = 7;    ///< of the strip at the foot of a folded block
constexpr double tagHeight = 14;
constexpr double stubHeight = 18;
constexpr double stubGap = 16;
constexpr double arrowLength = 6;

}  // namespace metrics

/// "×12"; empty if the item is no repeat.
QString repeatsLabel(const Diagram::Item& item);
/// From a block's left side to the end of its title and repeat count.
double headerWidth(const Diagram::Item& item);
/// Of a leaf or a folded block. All its text fits.
QSizeF cardSize(const Diagram::Item& item);

/// An operator's subtitle follows its title, which keeps a long graph short. So does that of an input or output.
bool hasSubtitleInHeader(const Diagram::Item& item);
/// Whether a strip shows what kinds of operator a folded block holds.
bool showsMix(const Diagram::Item& item);
/// Inputs and outputs are drawn as pills.
bool isTerminal(const Diagram::Item& item);

}  // namespace fusescope
