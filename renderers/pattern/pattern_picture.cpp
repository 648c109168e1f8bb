#include "renderers/pattern/pattern_picture.h"

#include <algorithm>

#include "optimizer/fusion/examples.h"
#include "optimizer/plan.h"
#include "optimizer/rewrite/rewrite.h"

namespace fusescope {

PatternPicture PatternPicture::of(const FusionSwitch& pattern) {
  const Example example = exampleOf(pattern);
  const auto sketchWith = [&](const Recipe& recipe) {
    if (pattern.kind == FusionSwitch::Kind::Clustering) return Sketch(*makePlan(example.model, recipe, Target()));
    return Sketch(*rewrite(example.model, recipe).model.graph);
  };
  return {sketchWith(example.before), sketchWith(example.after)};
}

Drawing PatternPicture::drawing(double width, const Theme& theme) const {
  constexpr double margin = 10;
  constexpr double caption = 22;
  constexpr double mostShrunk = 0.82;
  const auto halfOf = [](const Sketch& sketch) {
    return QSizeF(std::max(sketch.size().width(), 60.0) + (2 * margin),
                  sketch.size().height() + caption + (2 * margin));
  };
  QRectF before({}, halfOf(m_before));
  QRectF after({}, halfOf(m_after));
  const bool isAbreast = (before.width() + after.width()) * mostShrunk <= width;
  if (isAbreast) {
    const double spare = std::round(std::max(0.0, width - before.width() - after.width()) / 2);
    before.setSize({before.width() + spare, std::max(before.height(), after.height())});
    after = {before.right(), 0, after.width() + spare, before.height()};
  } else {
    before.setWidth(std::max({width, before.width(), after.width()}));
    after = {0, before.bottom(), before.width(), after.height()};
  }

  const auto paint = [*this, before, after, isAbreast, theme](Surface& surface, double /*detail*/) {
    const auto paintHalf = [&](const Sketch& sketch, const QRectF& half, const QString& title) {
      surface.text(half.topLeft() + QPointF(margin, margin + 5), title, TextStyle::Badge, theme.mutedText,
                   Qt::AlignLeft);
      sketch.paint(surface,
                   {std::round(half.center().x() - (sketch.size().width() / 2)), half.top() + margin + caption}, theme);
    };
    paintHalf(m_before, before, "Before");
    paintHalf(m_after, after, "After");
    surface.box({after.topLeft(), isAbreast ? QSizeF(1, after.height()) : QSizeF(after.width(), 1)}, 0, theme.border,
                {});
  };
  return {before | after, theme.canvas, paint};
}

}  // namespace fusescope
