#pragma once

#include <QWidget>
#include <vector>

#include "backends/observations.h"

class QStackedLayout;
class QTabBar;

namespace fusescope::ui {

class CodeView;
class Label;
struct Workbench;

/// The selected cluster's GLSL and dispatch size, or its LLVM IR and assembly. It asks for them only while it shows.
class CodePanel : public QWidget {
 public:
  explicit CodePanel(Workbench& workbench);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();
  /// Empty if there is a cluster whose code can be asked for.
  [[nodiscard]] QString whyNoCode(const std::vector<int>& clusters) const;
  /// Opens a copy in a window of its own, which stays as the selection moves on.
  void enlarge();
  void say(const QString& text);
  void offer(const std::vector<Listing>& listings);
  void showLanguage();

  Workbench* m_workbench;
  std::vector<Listing> m_listings;
  QString m_language;  ///< that the user chose last
  QStackedLayout* m_pages;
  Label* m_message;
  Label* m_title;
  Label* m_dispatch;
  QTabBar* m_languages;
  CodeView* m_code;
};

}  // namespace fusescope::ui
