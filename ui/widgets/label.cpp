#include "ui/widgets/label.h"

#include <QApplication>
#include <QClipboard>
#include <QContextMenuEvent>
#include <QMenu>
#include <QPainter>
#include <QTextLayout>
#include <QToolTip>

#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

bool isActivation(const QEvent& event) {
  if (event.type() == QEvent::MouseButtonPress)
    return static_cast<const QMouseEvent&>(event).button() == Qt::LeftButton;
  if (event.type() != QEvent::KeyPress) return false;
  const int key = static_cast<const QKeyEvent&>(event).key();
  return key == Qt::Key_Return || key == Qt::Key_Enter || key == Qt::Key_Space;
}

}  // namespace

Label::Label(const QString& text, Tone tone, Lettering lettering) : m_tone(tone) {
  setTextFormat(Qt::PlainText);
  setFont(fontOf(lettering));
  setText(text);
}

Label* Label::wrapping(const QString& text, Tone tone, Lettering lettering) {
  auto* label = new Label(text, tone, lettering);
  label->setWordWrap(true);
  return label;
}

void Label::setTone(Tone tone) {
  m_tone = tone;
  update();
}

void Label::makeLink(std::function<void()> clicked) {
  m_clicked = std::move(clicked);
  setCursor(Qt::PointingHandCursor);
  setFocusPolicy(Qt::TabFocus);
}

QSize Label::sizeHint() const {
  const int natural = fontMetrics().horizontalAdvance(text().simplified()) + 1;
  const int width = wordWrap() ? std::min(natural, 420) : natural;
  return {width, wordWrap() ? heightForWidth(width) : minimumSizeHint().height()};
}

QSize Label::minimumSizeHint() const { return {0, fontMetrics().height() + 3}; }

int Label::heightForWidth(int width) const {
  if (!wordWrap()) return -1;
  QTextLayout layout;
  return breakIntoLines(layout, width);
}

int Label::breakIntoLines(QTextLayout& layout, int width) const {
  QTextOption option(alignment() & Qt::AlignHorizontal_Mask);
  option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  layout.setText(text().replace('\n', QChar::LineSeparator));
  layout.setFont(font());
  layout.setTextOption(option);
  layout.beginLayout();
  int height = 0;
  for (QTextLine line = layout.createLine(); line.isValid(); line = layout.createLine()) {
    line.setLineWidth(width);
    line.setPosition(QPointF(0, height + 1));
    height += minimumSizeHint().height();
  }
  layout.endLayout();
  return height;
}

bool Label::event(QEvent* event) {
  if (event->type() == QEvent::ToolTip && toolTip().isEmpty() && !wordWrap() && sizeHint().width() > width()) {
    QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), plainToolTip(text()), this);
    return true;
  }
  if (m_clicked && isActivation(*event)) {
    m_clicked();
    return true;
  }
  return QLabel::event(event);
}

void Label::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  if (hasFocus()) painter.fillRect(rect(), currentTheme().accentSoft);
  painter.setPen(colorOf(m_tone));
  if (wordWrap()) {
    QTextLayout layout;
    const int spare = height() - breakIntoLines(layout, width());
    layout.draw(&painter, QPointF(0, alignment().testFlag(Qt::AlignTop) ? 0 : std::max(0, spare / 2)));
  } else {
    painter.drawText(rect(), static_cast<int>(alignment()),
                     fontMetrics().elidedText(text().simplified(), m_elideMode, width()));
  }
}

void Label::contextMenuEvent(QContextMenuEvent* event) {
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->addAction("Copy", [text = text()] { QApplication::clipboard()->setText(text); });
  menu->popup(event->globalPos());
}

}  // namespace fusescope::ui
