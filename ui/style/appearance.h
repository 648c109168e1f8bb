#pragma once

#include <QObject>
#include <cstdint>

#include "renderers/theme.h"

namespace fusescope::ui {

/// Dresses the whole application in the light or the dark Theme.
class Appearance : public QObject {
  Q_OBJECT

 public:
  enum class Mode : std::uint8_t { System, Light, Dark };

  /// The first call applies the remembered mode.
  static Appearance& instance();

  [[nodiscard]] Mode mode() const { return m_mode; }
  /// Applies the mode and remembers it.
  void setMode(Mode mode);
  [[nodiscard]] const Theme& theme() const { return *m_theme; }

 signals:
  void changed();

 private:
  Appearance();
  void apply();

  Mode m_mode = Mode::System;
  const Theme* m_theme = nullptr;
};

inline const Theme& currentTheme() { return Appearance::instance().theme(); }

/// What a colour means. Widgets keep a Tone and look its colour up as they paint, so they follow the theme.
enum class Tone : std::uint8_t { Normal, Muted, Faint, Accent, OnAccent, Good, Warning, Danger };
QColor colorOf(Tone tone);

/// The window's few sizes and weights of text.
enum class Lettering : std::uint8_t { Body, Small, Strong, Caption, Title, Display };
QFont fontOf(Lettering lettering);
/// A width that is given for 13-pixel text, for the text that the window has.
int scaledToFont(int width);

}  // namespace fusescope::ui
