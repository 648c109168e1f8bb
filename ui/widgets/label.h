#pragma once

#include <QLabel>
#include <functional>

#include "ui/style/appearance.h"

class QTextLayout;

namespace fusescope::ui {

/// Text that is never read as markup and never widens its window: it wraps, or is cut and shown whole in a tool tip.
class Label : public QLabel {
 public:
  explicit Label(const QString& text = {}, Tone tone = Tone::Normal, Lettering lettering = Lettering::Body);
  /// One that wraps, inside a word if it must.
  static Label* wrapping(const QString& text, Tone tone = Tone::Normal, Lettering lettering = Lettering::Body);

  [[nodiscard]] Tone tone() const { return m_tone; }
  void setTone(Tone tone);
  void setElideMode(Qt::TextElideMode mode) { m_elideMode = mode; }
  /// Calls `clicked` on a click, or on Enter or Space.
  void makeLink(std::function<void()> clicked);

  [[nodiscard]] QSize sizeHint() const override;
  [[nodiscard]] QSize minimumSizeHint() const override;
  [[nodiscard]] int heightForWidth(int width) const override;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;

 private:
  /// Returns the height.
  int breakIntoLines(QTextLayout& layout, int width) const;

  std::function<void()> m_clicked;
  Tone m_tone;
  Qt::TextElideMode m_elideMode = Qt::ElideRight;
};

}  // namespace fusescope::ui
