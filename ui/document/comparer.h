#pragma once

#include <QObject>
#include <map>
#include <memory>

#include "profiler/compare.h"
#include "renderers/overlay.h"
#include "ui/document/document.h"

namespace fusescope::ui {

/// The open file, A, beside another, B.
struct ComparedModels {
  struct Side {
    std::filesystem::path file;
    Model model;
    DiagramPtr diagram;
    Overlay marks;
    std::map<NodePath, NodePath> partners;  ///< each node's match on the other side

    /// The matches of those nodes that have one, sorted.
    [[nodiscard]] std::vector<NodePath> partnersOf(std::span<const NodePath> nodes) const;
  };

  Side a;
  Side b;
  Comparison result;
};
using ComparedModelsPtr = std::shared_ptr<const ComparedModels>;

/// Compares the open file with another, as `fusescope compare` does.
class Comparer : public QObject {
  Q_OBJECT

 public:
  explicit Comparer(Document& document);

  void compareWith(const std::filesystem::path& file);
  void close();
  /// Null while there is no comparison.
  [[nodiscard]] const ComparedModelsPtr& compared() const { return m_compared; }

 signals:
  void changed();

 private:
  Document* m_document;
  ComparedModelsPtr m_compared;
  JobSlot m_comparing;
};

}  // namespace fusescope::ui
