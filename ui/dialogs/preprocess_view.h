#pragma once

#include <QWidget>
#include <functional>
#include <memory>

#include "profiler/preprocessing_preview.h"
#include "ui/document/job_slot.h"

namespace fusescope::ui {

class Label;
class PreviewPane;

/// A picture before and after preprocessing, or why there is none.
class PreprocessView : public QWidget {
 public:
  /// `resize` is the option `image-resize`.
  explicit PreprocessView(std::string resize);

  /// `steps` is their text, which need not be valid. It is empty for an input that is left as it is.
  void preview(const ImageInput& input, const std::string& steps);

 private:
  void choosePicture();
  void refresh();
  void showProblem(const QString& text, bool isError);

  std::string m_resize;
  ImageInput m_input;
  std::string m_steps;
  std::shared_ptr<const Bitmap> m_picture = std::make_shared<Bitmap>();
  PreviewPane* m_before;
  PreviewPane* m_after;
  Label* m_remark;
  JobSlot m_reading;
  JobSlot m_previewing;
};

}  // namespace fusescope::ui
