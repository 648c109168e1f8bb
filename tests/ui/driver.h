#pragma once

#include <QAbstractItemModelTester>
#include <QTemporaryDir>
#include <QTreeView>
#include <memory>

#include "ui/canvas/canvas.h"
#include "ui/document/workbench.h"
#include "ui/views/views.h"
#include "ui/window/main_window.h"

namespace fusescope::ui {

/// Fails the test and leaves it; outside a test, ends the program.
[[noreturn]] void giveUp(const std::string& why);

/// Works the real window as a user would, and waits for it. Every item model in it is under a model tester.
/// A step that cannot be taken fails the test.
class Driver {
 public:
  Driver();

  [[nodiscard]] MainWindow& window() const { return *m_window; }
  [[nodiscard]] Workbench& workbench() const { return m_window->workbench(); }
  [[nodiscard]] Document& document() const { return workbench().document; }
  [[nodiscard]] Views& views() const;
  /// A file in a folder that goes with the Driver.
  [[nodiscard]] QString path(const QString& name) const { return m_folder.filePath(name); }

  /// The widget of this type and accessible name, or object name.
  template <class Widget>
  [[nodiscard]] Widget& find(const QString& name) const {
    for (Widget* widget : m_window->findChildren<Widget*>()) {
      if (widget->accessibleName() == name || widget->objectName() == name) return *widget;
    }
    giveUp(formatted("the window has no '{}'", name.toStdString()));
  }
  /// All the text that the labels in this widget show.
  [[nodiscard]] QString textIn(const QString& name) const;
  /// What the banner in front says.
  [[nodiscard]] Notice notice() const;

  /// Returns once no work is left.
  void settle() const;
  void click(const QString& button) const;
  /// Triggers the command whose text starts with this. None of the steps waits for the work that it starts.
  void command(const QString& text) const;
  void answerFileDialog(const QString& file) const;
  void acceptDialog() const;
  static void clickRow(QTreeView& view, const QModelIndex& index);
  void clickItem(const QString& canvas, ItemId item) const;
  /// Clicks the tab that shows this.
  void clickTab(const QString& title) const;
  void toggleFusion(const QString& name) const;

  // These do wait.
  void open(const QString& file) const;
  void openSample(const QString& title) const;
  /// Writes the model, and opens it.
  void open(const Model& model, const QString& name = "model.onnx") const;
  void profile() const;
  void show(Views::View view) const;

 private:
  QTemporaryDir m_folder;
  std::unique_ptr<MainWindow> m_window;
};

/// The first item with this name.
ItemId itemNamed(const Diagram& diagram, const QString& name);
/// The first row whose first column shows this.
QModelIndex rowShowing(const QTreeView& view, const QString& text);

}  // namespace fusescope::ui
