#pragma once

#include <QPlainTextEdit>

namespace fusescope::ui {

/// Read-only GLSL, LLVM IR or assembly, highlighted.
class CodeView : public QPlainTextEdit {
 public:
  CodeView();

  /// `language` is a Listing's.
  void setCode(const QString& language, const QString& text);
  /// What starts a comment in it.
  static QString commentMarkOf(const QString& language);

 private:
  class Highlighter;

  Highlighter* m_highlighter;
};

}  // namespace fusescope::ui
