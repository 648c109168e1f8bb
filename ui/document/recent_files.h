#pragma once

#include <QSettings>
#include <QStringList>

namespace fusescope::ui {

/// The models that were opened last, the newest first. They are remembered between starts.
class RecentFiles {
 public:
  static QStringList list() { return QSettings().value(key).toStringList(); }

  static void add(const QString& file) {
    QStringList files = list();
    files.removeAll(file);
    files.prepend(file);
    QSettings().setValue(key, files.mid(0, limit));
  }

  static void clear() { QSettings().remove(key); }

 private:
  static constexpr auto key = "files/recent";
  static constexpr int limit = 10;
};

}  // namespace fusescope::ui
