#include "ui/style/icons.h"

#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QPixmapCache>
#include <QSvgRenderer>
#include <functional>

namespace fusescope::ui {
namespace {

class TintedIcon : public QIconEngine {
 public:
  TintedIcon(QString name, std::function<QColor()> color) : m_name(std::move(name)), m_color(std::move(color)) {}

  [[nodiscard]] QIconEngine* clone() const override { return new TintedIcon(m_name, m_color); }

  void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
    painter->drawPixmap(rect, scaledPixmap(rect.size(), mode, state, painter->device()->devicePixelRatio()));
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    return scaledPixmap(size, mode, state, 1);
  }

  QPixmap scaledPixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/, qreal scale) override {
    const QColor color = mode == QIcon::Disabled ? mixed(colorOf(Tone::Faint), currentTheme().window, 0.35) : m_color();
    const QString key = QString("%1 %2 %3 %4").arg(m_name, color.name()).arg(size.width()).arg(scale);
    QPixmap pixmap;
    if (QPixmapCache::find(key, &pixmap)) return pixmap;

    pixmap = QPixmap(size * scale);
    pixmap.fill(Qt::transparent);
    if (QFile file(":/icons/" + m_name + ".svg"); file.open(QIODevice::ReadOnly) && !pixmap.isNull()) {
      QPainter painter(&pixmap);
      QSvgRenderer(file.readAll().replace("currentColor", color.name().toLatin1())).render(&painter);
    }
    pixmap.setDevicePixelRatio(scale);
    QPixmapCache::insert(key, pixmap);
    return pixmap;
  }

 private:
  QString m_name;
  std::function<QColor()> m_color;
};

}  // namespace

QIcon iconOf(const QString& name, Tone tone) {
  return QIcon(new TintedIcon(name, [tone] { return colorOf(tone); }));
}

QIcon iconOf(Precision precision) {
  return QIcon(new TintedIcon("dot", [precision] { return currentTheme().colorOf(precision); }));
}

QIcon iconOf(Family family) {
  return QIcon(new TintedIcon("dot", [family] { return currentTheme().colorOf(family); }));
}

}  // namespace fusescope::ui
