#include "ui/inspector/pattern_view.h"

#include <QPainter>
#include <map>

#include "renderers/paint/painter_surface.h"
#include "ui/style/appearance.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

PatternView::PatternView(const FusionSwitch& pattern) {
  setObjectName("Pattern picture");
  setAccessibleName("An example before and after " + shown(pattern.name));
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);

  static std::map<std::string_view, std::shared_ptr<const PatternPicture>> made;
  m_picture = made[pattern.name];
  if (m_picture) return;
  m_making.start(
      [pattern](const Monitor&) { return std::make_shared<const PatternPicture>(PatternPicture::of(pattern)); },
      [this, name = pattern.name](std::shared_ptr<const PatternPicture> picture) {
        m_picture = made[name] = std::move(picture);
        updateGeometry();
        update();
      });
}

int PatternView::heightForWidth(int width) const {
  if (!m_picture) return 0;
  const QRectF area = m_picture->drawing(width, currentTheme()).area;
  return qCeil(area.height() * width / area.width());
}

void PatternView::paintEvent(QPaintEvent* /*event*/) {
  if (!m_picture) return;
  const Theme& theme = currentTheme();
  const Drawing drawing = m_picture->drawing(width(), theme);
  QPainter painter(this);
  PainterSurface(painter).box(rect(), 8, drawing.background, {theme.border});
  PainterSurface surface(painter, width() / drawing.area.width());
  drawing.paint(surface, 1);
}

}  // namespace fusescope::ui
