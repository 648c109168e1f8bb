#pragma once

#include <QAction>
#include <QFrame>
#include <QPointer>
#include <vector>

class QLineEdit;
class QMenuBar;

namespace fusescope::ui {

class Table;

/// Finds and runs any command of the menus by a few letters. It deletes itself when it closes.
class CommandPalette : public QFrame {
  Q_OBJECT

 public:
  explicit CommandPalette(QMenuBar& menus);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  struct Command {
    QPointer<QAction> action;  ///< the recent files are replaced when a file has been opened
    QString title;
    QString shortcut;
    QString place;  ///< "View › Theme"
  };

  void collect(const QList<QAction*>& actions, const QString& place);
  void filter(const QString& query);
  void runCurrent();

  QLineEdit* m_query;
  Table* m_list;
  std::vector<Command> m_commands;
  std::vector<Command> m_matches;
};

}  // namespace fusescope::ui
