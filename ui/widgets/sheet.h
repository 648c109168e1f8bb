#pragma once

#include <QFrame>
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
  void smallPrint(const QString& text, Tone tone = Tone::Muted);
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

}  // namespace fusescope::ui
