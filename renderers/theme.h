#pragma once

#include <QColor>
#include <QFont>
#include <cstdint>
#include <string_view>

#include "optimizer/decision.h"

namespace fusescope {

/// Operators that do the same kind of work, and so share a colour.
enum class Family : std::uint8_t { Convolution, Matrix, Activation, Normalization, Reduction, Arithmetic, Data, Other };
constexpr int familyCount = 8;

Family familyOf(std::string_view op);
/// "Convolution", "Matrix product"
QString nameOf(Family family);

/// Each scale changes steadily in lightness, so it reads in grey and with any colour vision. The last does so from its
/// middle, in two hues that stay apart where red and green do not.
enum class HeatScale : std::uint8_t {
  Warm,    ///< measurements, and nothing else
  Cool,    ///< counts and imported figures
  Grey,    ///< stale figures
  Change,  ///< from blue for a gain, through the surface at 0.5, to orange for a loss
};

/// Every colour of the pictures and of the window.
struct Theme {
  bool isDark = false;

  QColor window;   ///< behind panels and tool bars
  QColor surface;  ///< panels, tables, fields and cards
  QColor canvas;   ///< behind a graph
  QColor hover;    ///< under the pointer; a quiet fill
  QColor border;   ///< hairlines
  QColor outline;  ///< of cards and controls
  QColor text;
  QColor mutedText;
  QColor faintText;  ///< disabled or stale
  QColor accent;
  QColor accentSoft;  ///< behind what is selected
  QColor onAccent;    ///< text on the accent
  QColor good;
  QColor warning;
  QColor danger;
  QColor wire;

  static const Theme& light();
  static const Theme& dark();

  [[nodiscard]] QColor colorOf(Family family) const;
  /// Grey for the wide types, and hues that stay apart with any colour vision for the others.
  [[nodiscard]] QColor colorOf(Precision precision) const;
  /// From 0, which is close to the surface, to 1.
  [[nodiscard]] QColor heat(double level, HeatScale scale = HeatScale::Warm) const;
};

/// `a`, moved by `amount` (0 to 1) toward `b`.
QColor mixed(const QColor& a, const QColor& b, double amount);
/// Near-black or white, whichever reads better.
QColor textOn(const QColor& background);
/// The typeface of the pictures.
QFont pictureFont(int pixelSize, QFont::Weight weight = QFont::Normal);

}  // namespace fusescope
