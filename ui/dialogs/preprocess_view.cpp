#include "ui/dialogs/preprocess_view.h"

#include <QPainter>
#include <QPainterPath>

#include "model/units.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

/// A picture that is fitted in between its title and its caption. What lies outside a crop is faded.
class PreviewPane : public QWidget {
 public:
  explicit PreviewPane(const QString& title)
      : m_title(new Label(title, Tone::Muted, Lettering::Caption)), m_caption(new Label) {
    setAccessibleName(title);
    QVBoxLayout* column = makeColumn(this);
    column->addWidget(m_title);
    column->addStretch();
    column->addWidget(m_caption);
  }

  void setPicture(const Bitmap& bitmap, const QString& caption, QRect crop = {}) {
    m_pixels = QImage(bitmap.bytes.data(), static_cast<int>(bitmap.width), static_cast<int>(bitmap.height),
                      QImage::Format_RGBX8888)
                   .copy();
    m_crop = crop;
    m_caption->setText(caption);
    update();
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    const Theme& theme = currentTheme();
    const QRect room(QPoint(0, m_title->geometry().bottom() + 8), QPoint(width() - 1, m_caption->y() - 8));
    painter.fillRect(room, theme.canvas);
    painter.setPen(theme.outline);
    painter.drawRect(room.adjusted(0, 0, -1, -1));
    if (m_pixels.isNull()) return;
    QRect area({}, m_pixels.size().scaled(room.size() - QSize(20, 20), Qt::KeepAspectRatio));
    area.moveCenter(room.center());
    painter.setRenderHint(QPainter::SmoothPixmapTransform, area.width() < 2 * m_pixels.width());
    painter.setOpacity(m_crop.isNull() ? 1 : 0.3);
    painter.drawImage(area, m_pixels);
    if (m_crop.isNull()) return;
    const double zoom = static_cast<double>(area.width()) / m_pixels.width();
    const QRectF kept(area.topLeft() + (QPointF(m_crop.topLeft()) * zoom), QSizeF(m_crop.size()) * zoom);
    painter.setOpacity(1);
    painter.drawImage(kept, m_pixels, m_crop);
    painter.setPen(QPen(theme.accent, 2));
    painter.drawRect(kept);
  }

 private:
  Label* m_title;
  Label* m_caption;
  QImage m_pixels;
  QRect m_crop;
};

PreprocessView::PreprocessView(std::string resize)
    : m_resize(std::move(resize)),
      m_before(new PreviewPane("The caller gives")),
      m_after(new PreviewPane("The model gets")),
      m_remark(Label::wrapping({}, Tone::Muted)) {
  m_remark->setObjectName("remark");
  m_remark->setMinimumHeight(3 * fontMetrics().height());
  m_remark->setAlignment(Qt::AlignTop);
  QHBoxLayout* panes = makeRow(nullptr, {}, 14);
  panes->addWidget(m_before, 1);
  panes->addWidget(m_after, 1);
  QHBoxLayout* foot = makeRow(nullptr, {}, 14);
  foot->addWidget(m_remark, 1);
  foot->addWidget(makeButton("Try a Picture…", "", [this] { choosePicture(); }), 0, Qt::AlignTop);
  QVBoxLayout* column = makeColumn(this, {18, 18, 18, 8}, 16);
  column->addLayout(panes, 1);
  column->addLayout(foot);
  for (const JobSlot* slot : {&m_reading, &m_previewing})
    connect(slot, &JobSlot::failed, this, [this](const Error& error) { showProblem(sentence(error.what()), true); });
}

void PreprocessView::preview(const ImageInput& input, const std::string& steps) {
  m_input = input;
  m_steps = steps;
  refresh();
}

void PreprocessView::choosePicture() {
  askWhatToOpen(this, "Try a Picture", "Picture (*.png *.jpg *.jpeg)", [this](const std::filesystem::path& file) {
    m_reading.start([file](const Monitor&) { return std::make_shared<const Bitmap>(readBitmap(file)); },
                    [this](std::shared_ptr<const Bitmap> picture) {
                      m_picture = std::move(picture);
                      refresh();
                    });
  });
}

void PreprocessView::refresh() {
  if (m_steps.empty()) {
    m_previewing.cancel();
    showProblem("Choose a format to have this input take the bytes of an image.", false);
    return;
  }
  m_previewing.start(
      [input = m_input, steps = m_steps, picture = m_picture, resize = m_resize](const Monitor&) {
        return previewPreprocessing(input, Preprocessing::from(steps), *picture, resize);
      },
      [this](const PreprocessingPreview& preview) {
        const Preprocessing::Crop crop = preview.steps.crop.value_or(Preprocessing::Crop());
        m_before->setPicture(preview.source, shown(preview.sourceType),
                             QRect(crop.left, crop.top, crop.size.width, crop.size.height));
        m_after->setPicture(preview.result, shown(preview.resultType));
        m_remark->setTone(Tone::Muted);
        m_remark->setText(shown(
            formatted("The model gets values from {} to {}. They are shown with the mean and the deviation undone, and "
                      "with the first channel as red.",
                      formatNumber(preview.least), formatNumber(preview.most))));
      });
}

void PreprocessView::showProblem(const QString& text, bool isError) {
  for (PreviewPane* pane : {m_before, m_after}) pane->setPicture({}, {});
  m_remark->setTone(isError ? Tone::Danger : Tone::Muted);
  m_remark->setText(text.left(300));
}

}  // namespace fusescope::ui
