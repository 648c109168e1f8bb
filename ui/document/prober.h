#pragma once

#include <QObject>
#include <string>
#include <vector>

#include "model/tensor_file.h"
#include "ui/document/document.h"

namespace fusescope::ui {

/// Gets the values of tensors, on the Document's sample or on generated inputs, as `fusescope run --tensor` does.
class Prober : public QObject {
  Q_OBJECT

 public:
  explicit Prober(Document& document);

  /// An input or output itself; of nodes, the results that leave them; of nodes in a body, those of the last.
  [[nodiscard]] std::vector<std::string> tensorsOf(const Selection& selection) const;
  [[nodiscard]] std::vector<std::string> outputs() const;
  void probe(const std::vector<std::string>& tensors);

 signals:
  /// `source` is "on generated inputs", or names the sample.
  void probed(const std::vector<fusescope::NamedTensor>& tensors, const QString& source);

 private:
  Document* m_document;
  JobSlot m_running;
};

}  // namespace fusescope::ui
