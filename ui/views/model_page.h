#pragma once

#include <QFrame>

class QTabBar;

namespace fusescope::ui {

class Document;
class SheetView;
class TreemapView;
struct Workbench;

/// The model as a whole: where it came from, what it takes and gives, and where its parameters and MACs are.
class ModelPage : public QFrame {
 public:
  explicit ModelPage(Workbench& workbench);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  /// Does nothing while the page is hidden.
  void refresh();
  void chart();

  Document* m_document;
  SheetView* m_facts;
  TreemapView* m_treemap;
  QTabBar* m_measure;
  QTabBar* m_grouping;
  QWidget* m_caveat;
};

}  // namespace fusescope::ui
