#pragma once

#include <QFrame>
#include <QScrollArea>
#include <QTimer>
#include <functional>
#include <vector>

#include "ui/widgets/cell.h"

class QVBoxLayout;

namespace fusescope::ui {

/// A page of facts, written from the top down.
class Sheet : public QFrame {
 public:
  struct Figure {
    QString caption;
    QString value;
    QString help;
    Tone tone = Tone::Normal;
  };

  static constexpr int usualNameLength = 15;

  Sheet();

  void heading(const QIcon& icon, const QString& title, const QString& subtitle);
  /// The names of its facts get room for about `nameLength` letters.
  void section(const QString& title, int nameLength = usualNameLength);
  void setNameLength(int letters) { m_nameLength = letters; }
  /// Large figures on tiles, two to a row.
  void figures(const std::vector<Figure>& figures);
  /// With `clicked`, the value is a link.
  void fact(const QString& name, const QString& value, const QString& help = {}, Tone tone = Tone::Normal,
            const std::function<void()>& clicked = {});
  void fact(const QString& name, QWidget* control);
  void note(const QString& text, Tone tone = Tone::Muted);
  /// A line with the cell's text on the left and its detail on the right, which does something if it is clicked.
  void link(const Cell& cell, const std::function<void()>& clicked);
  /// A line with the cell's text and detail on the left, and a control on the right. With `clicked`, the text is a
  /// link.
  void control(const Cell& cell, QWidget* control, const std::function<void()>& clicked = {});
  /// A note with an icon beside it.
  void warning(const QString& text, Tone tone = Tone::Warning);
  /// Calls `write` for each of `count` things, but only for the first of very many.
  void list(std::size_t count, const std::function<void(std::size_t)>& write);
  void add(QWidget* widget);

  void buttons(const std::vector<QWidget*>& buttons);

 private:
  QVBoxLayout* m_column;
  int m_nameLength = usualNameLength;
};

/// Scrolls one Sheet at a time.
class SheetView : public QScrollArea {
 public:
  explicit SheetView(const QString& name);

  /// With `keepPosition`, the keyboard also stays with the control of the same name.
  void setSheet(Sheet* sheet, bool keepPosition = false);
};

/// A sheet that is written again after a change, but only once it can be seen.
class SheetPage : public SheetView {
 public:
  SheetPage(const QString& name, std::function<void(Sheet&)> write);

  void outdate() { m_pending.start(); }

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QTimer m_pending;
};

}  // namespace fusescope::ui
