#include "ui/dialogs/image_page.h"

#include <QMouseEvent>
#include <QPainter>
#include <QSpinBox>

#include "model/units.h"
#include "profiler/tensor_output.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

constexpr int allPlanes = -1;

}  // namespace

ImagePage::ImagePage(Tensor tensor, TensorImage image)
    : m_tensor(std::move(tensor)),
      m_image(std::move(image)),
      m_plane(new QSpinBox),
      m_status(new Label({}, Tone::Muted)) {
  setAccessibleName("Image");
  setMouseTracking(true);
  m_status->setObjectName("pixel");
  m_plane->setAccessibleName("Plane");
  m_plane->setRange(allPlanes, static_cast<int>(std::min<std::int64_t>(m_image.planeCount() - 1, INT32_MAX)));
  m_plane->setValue(allPlanes);
  m_plane->setSpecialValueText("All");
  m_plane->setMinimumWidth(70);

  QFrame* footer = makeFrame("footer");
  footer->setMinimumHeight(m_plane->sizeHint().height() + 14);
  QHBoxLayout* row = makeRow(footer, {16, 7, 16, 7}, 8);
  row->addWidget(m_status, 1);
  for (QWidget* part : std::initializer_list<QWidget*>{new Label("Plane", Tone::Muted), m_plane}) {
    row->addWidget(part);
    part->setVisible(m_image.planeCount() > 1);
  }
  QVBoxLayout* column = makeColumn(this);
  column->addStretch();
  column->addWidget(footer);
  connect(m_plane, &QSpinBox::valueChanged, this, &ImagePage::repaintPlanes);
  connect(&m_painting, &JobSlot::failed, this,
          [this](const Error& error) { m_status->setText(sentence(error.what())); });
}

void ImagePage::showEvent(QShowEvent* /*event*/) {
  if (m_pixels.isNull()) repaintPlanes();
}

void ImagePage::repaintPlanes() {
  const int plane = m_plane->value();
  const TensorImage image = m_image.showing(plane == allPlanes ? std::nullopt : std::optional<std::int64_t>(plane));
  m_painting.start(
      [image](const Monitor& monitor) {
        const Bitmap bitmap = image.paint(monitor.stop);
        return QImage(bitmap.bytes.data(), static_cast<int>(bitmap.width), static_cast<int>(bitmap.height),
                      QImage::Format_RGBA8888)
            .convertToFormat(QImage::Format_ARGB32_Premultiplied);
      },
      [this, image](QImage pixels) {
        m_image = image;
        m_pixels = std::move(pixels);
        m_status->setText(caption());
        update();
      });
}

QString ImagePage::caption() const {
  const QString scale = m_tensor.type() == ElementType::UInt8 ? "0 is black, and 255 white."
                                                              : "The least value is black, and the greatest white.";
  if (m_image.planesShown() == 1) return scale;
  const bool isCut = m_image.planesShown() < m_image.planeCount();
  return (isCut ? "The first " : "") + shown(counted(m_image.planesShown(), "plane")) +
         ", each on its own scale. Click one to see it alone.";
}

QRectF ImagePage::imageRect() const {
  const QRectF room = QRectF(0, 0, width(), m_status->parentWidget()->y()).adjusted(16, 16, -16, -16);
  double zoom = std::min(room.width() / m_pixels.width(), room.height() / m_pixels.height());
  if (zoom > 2) zoom = std::min(std::floor(zoom), 64.0);  // so that all pixels have one size
  QRectF fitted({}, QSizeF(m_pixels.size()) * zoom);
  fitted.moveCenter(room.center());
  fitted.moveTopLeft(fitted.topLeft().toPoint());
  return fitted;
}

void ImagePage::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), currentTheme().canvas);
  if (m_pixels.isNull()) return;
  const QRectF area = imageRect();
  if (m_image.planesShown() == 1) painter.fillRect(area.adjusted(-1, -1, 1, 1), currentTheme().outline);
  painter.setRenderHint(QPainter::SmoothPixmapTransform, area.width() < 2 * m_pixels.width());
  painter.drawImage(area, m_pixels);
}

QPoint ImagePage::pixelAt(QPointF point) const {
  if (m_pixels.isNull() || !imageRect().contains(point)) return {-1, -1};
  const QPointF pixel = (point - imageRect().topLeft()) * m_pixels.width() / imageRect().width();
  return {static_cast<int>(pixel.x()), static_cast<int>(pixel.y())};
}

void ImagePage::mouseMoveEvent(QMouseEvent* event) {
  const QPoint pixel = pixelAt(event->position());
  const std::vector<std::int64_t> elements = m_image.elementsAt(pixel.x(), pixel.y());
  try {
    const auto describe = [&](std::int64_t element) {
      return formatted("{} = {}", indexText(m_tensor.extents(), element), elementText(m_tensor, element));
    };
    m_status->setText(elements.empty() ? caption() : shown(joined(elements, "    ", describe)));
  } catch (const Error& error) {
    m_status->setText(sentence(error.what()));  // a weight whose file has been written over
  }
}

void ImagePage::mousePressEvent(QMouseEvent* event) {
  const QPoint pixel = pixelAt(event->position());
  const std::optional<std::int64_t> plane = m_image.planeAt(pixel.x(), pixel.y());
  if (!plane || event->button() != Qt::LeftButton) return;
  m_plane->setValue(m_plane->value() == allPlanes ? static_cast<int>(*plane) : allPlanes);
}

void ImagePage::leaveEvent(QEvent* /*event*/) { m_status->setText(caption()); }

}  // namespace fusescope::ui
