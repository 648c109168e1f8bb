#include "ui/style/appearance.h"

#include <QApplication>
#include <QFile>
#include <QFontInfo>
#include <QProxyStyle>
#include <QSettings>
#include <QStyleHints>
#include <algorithm>
#include <array>
#include <map>

#include "ui/style/icons.h"

namespace fusescope::ui {
namespace {

constexpr auto modeKey = "appearance/mode";

/// Fusion, without the marks that look dated under the style sheet.
class WindowStyle : public QProxyStyle {
 public:
  WindowStyle() : QProxyStyle("Fusion") {}

  int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                QStyleHintReturn* result) const override {
    if (hint == SH_UnderlineShortcut) return QApplication::keyboardModifiers().testFlag(Qt::AltModifier) ? 1 : 0;
    if (hint == SH_DialogButtonBox_ButtonsHaveIcons || hint == SH_EtchDisabledText) return 0;
    return QProxyStyle::styleHint(hint, option, widget, result);
  }

  /// For Qt's own file dialog, which stands in where the desktop offers none.
  QIcon standardIcon(StandardPixmap which, const QStyleOption* option, const QWidget* widget) const override {
    switch (which) {
      case SP_ArrowBack: return iconOf("back");
      case SP_ArrowForward: return iconOf("forward");
      case SP_FileDialogToParent: return iconOf("up");
      case SP_FileDialogListView: return iconOf("tensor");
      case SP_FileDialogDetailedView: return iconOf("list");
      case SP_FileDialogNewFolder: return iconOf("folder");
      case SP_DirIcon:
      case SP_DirHomeIcon:
      case SP_DirLinkIcon: return iconOf("folder", Tone::Accent);
      case SP_FileIcon:
      case SP_FileLinkIcon: return iconOf("file");
      case SP_ComputerIcon:
      case SP_DriveHDIcon: return iconOf("computer");
      default: return QProxyStyle::standardIcon(which, option, widget);
    }
  }
};

QPalette paletteOf(const Theme& theme) {
  QPalette palette(theme.surface, theme.window);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
    palette.setColor(role, theme.text);
    palette.setColor(QPalette::Disabled, role, theme.faintText);
  }
  for (const auto role : {QPalette::Highlight, QPalette::Accent, QPalette::Link}) palette.setColor(role, theme.accent);
  palette.setColor(QPalette::HighlightedText, theme.onAccent);
  palette.setColor(QPalette::Base, theme.surface);
  palette.setColor(QPalette::ToolTipBase, theme.surface);
  palette.setColor(QPalette::AlternateBase, theme.window);
  palette.setColor(QPalette::PlaceholderText, theme.faintText);
  return palette;
}

QString styleSheetOf(const Theme& theme) {
  const auto soft = [&](const QColor& color) { return mixed(theme.surface, color, theme.isDark ? 0.16 : 0.09); };
  // In reverse order of name, so that @accentSoft is filled in before @accent.
  const std::map<QString, QColor, std::greater<>> colors{
      {"window", theme.window},
      {"surface", theme.surface},
      {"hover", theme.hover},
      {"tile", mixed(theme.surface, theme.hover, 0.55)},
      {"pressed", mixed(theme.hover, theme.outline, 0.3)},
      {"border", theme.border},
      {"outline", theme.outline},
      {"text", theme.text},
      {"mutedText", theme.mutedText},
      {"faintText", theme.faintText},
      {"accent", theme.accent},
      {"accentHover", mixed(theme.accent, theme.text, 0.15)},
      {"accentLine", mixed(theme.accentSoft, theme.accent, 0.5)},
      {"accentSoft", theme.accentSoft},
      {"onAccent", theme.onAccent},
      {"infoSoft", soft(theme.accent)},
      {"goodSoft", soft(theme.good)},
      {"warningSoft", soft(theme.warning)},
      {"dangerSoft", soft(theme.danger)},
  };
  QFile file(":/themes/window.qss");
  QString sheet = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
  for (const auto& [name, color] : colors) sheet.replace('@' + name, color.name());
  return sheet.replace("@name", theme.isDark ? "dark" : "light");
}

/// The pictures' typeface, at the desktop's size if that is larger than ours.
QFont windowFont() {
  QFont font(pictureFont(1).families());
  font.setPixelSize(std::max(13, QFontInfo(QApplication::font()).pixelSize()));
  font.setHintingPreference(QFont::PreferVerticalHinting);
  font.setStyleStrategy(QFont::NoSubpixelAntialias);
  return font;
}

}  // namespace

Appearance& Appearance::instance() {
  static auto* const appearance = new Appearance;  // the application owns it
  return *appearance;
}

Appearance::Appearance()
    : QObject(qApp), m_mode(static_cast<Mode>(std::clamp(QSettings().value(modeKey).toInt(), 0, 2))) {
  QApplication::setStyle(new WindowStyle);
  QApplication::setFont(windowFont());
  connect(QGuiApplication::styleHints(), &QStyleHints::colorSchemeChanged, this, &Appearance::apply);
  apply();
}

void Appearance::setMode(Mode mode) {
  m_mode = mode;
  QSettings().setValue(modeKey, static_cast<int>(mode));
  apply();
}

void Appearance::apply() {
  const bool systemIsDark = QGuiApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark;
  const Theme& wanted =
      m_mode == Mode::Dark || (m_mode == Mode::System && systemIsDark) ? Theme::dark() : Theme::light();
  if (std::exchange(m_theme, &wanted) == &wanted) return;
  QApplication::setPalette(paletteOf(wanted));
  qApp->setStyleSheet(styleSheetOf(wanted));
  emit changed();
}

QColor colorOf(Tone tone) {
  constexpr std::array colors{&Theme::text,     &Theme::mutedText, &Theme::faintText, &Theme::accent,
                              &Theme::onAccent, &Theme::good,      &Theme::warning,   &Theme::danger};
  return currentTheme().*colors[static_cast<std::size_t>(tone)];
}

QFont fontOf(Lettering lettering) {
  struct Step {
    int pixels;
    QFont::Weight weight;
  };
  constexpr std::array<Step, 6> steps{{{0, QFont::Normal},
                                       {-1, QFont::Normal},
                                       {0, QFont::Medium},
                                       {-2, QFont::Medium},
                                       {4, QFont::Medium},
                                       {17, QFont::Medium}}};
  const Step& step = steps[static_cast<std::size_t>(lettering)];
  QFont font = QApplication::font();
  font.setPixelSize(font.pixelSize() + step.pixels);
  font.setWeight(step.weight);
  if (lettering == Lettering::Caption) {
    font.setCapitalization(QFont::AllUppercase);
    font.setLetterSpacing(QFont::AbsoluteSpacing, 0.5);
  }
  return font;
}

int scaledToFont(int width) { return width * fontOf(Lettering::Body).pixelSize() / 13; }

}  // namespace fusescope::ui
