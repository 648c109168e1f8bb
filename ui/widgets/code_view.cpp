#include "ui/widgets/code_view.h"

#include <QRegularExpression>
#include <QSyntaxHighlighter>
#include <array>

#include "ui/style/appearance.h"

namespace fusescope::ui {
namespace {

/// Regular expressions without groups of their own.
struct Grammar {
  const char* language;
  const char* comment;
  const char* keywords;
  const char* types;
};

constexpr std::array grammars{
    Grammar{
        "GLSL", "//",
        R"(^#\w+|\b(?:layout|in|out|uniform|buffer|shared|readonly|writeonly|restrict|const|if|else|for|while|return|break|continue|struct|precise)\b)",
        R"(\b(?:void|bool|u?int(?:\d+_t)?|float(?:\d+_t)?|double|[biufd]?\d*vec[234]|coopmat)\b)"},
    Grammar{"LLVM IR", ";", R"((?<== )[a-z]+\b|^\s*(?:define|declare|store|br|ret|call|attributes)\b)",
            R"(\b(?:void|ptr|i\d+|half|float|double|label)\b)"},
    Grammar{"Assembly", "#", R"(^\s+[a-z]\w*)", R"(%\w+)"},
};

const Grammar& grammarOf(const QString& language) {
  const auto* const found =
      std::ranges::find_if(grammars, [&](const Grammar& each) { return language == each.language; });
  return found == grammars.end() ? grammars.front() : *found;
}

}  // namespace

class CodeView::Highlighter : public QSyntaxHighlighter {
 public:
  using QSyntaxHighlighter::QSyntaxHighlighter;

  void setGrammar(const Grammar& grammar) {
    m_tokens.setPattern(
        QString(R"((%1.*)|(%2)|(%3)|((?<![\w%.])\d[\w.]*))").arg(grammar.comment, grammar.keywords, grammar.types));
  }

 protected:
  void highlightBlock(const QString& text) override {
    const Theme& theme = currentTheme();
    const auto readable = [&](Family family) { return mixed(theme.colorOf(family), theme.text, 0.2); };
    const std::array colors{theme.mutedText, readable(Family::Matrix), readable(Family::Normalization), theme.warning};
    for (const QRegularExpressionMatch& match : m_tokens.globalMatch(text)) {
      if (match.lastCapturedIndex() == 0) continue;
      setFormat(static_cast<int>(match.capturedStart()), static_cast<int>(match.capturedLength()),
                colors.at(match.lastCapturedIndex() - 1));
    }
  }

 private:
  QRegularExpression m_tokens;
};

CodeView::CodeView() : m_highlighter(new Highlighter(document())) {
  setAccessibleName("Code");
  setReadOnly(true);
  setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
  setLineWrapMode(NoWrap);
  setFrameShape(NoFrame);
  QFont font(QStringList{"Source Code Pro", "DejaVu Sans Mono", "Menlo"});
  font.setStyleHint(QFont::Monospace);
  font.setPixelSize(fontOf(Lettering::Small).pixelSize());
  setFont(font);
  setTabStopDistance(4 * QFontMetricsF(font).horizontalAdvance(' '));
  document()->setDocumentMargin(14);
  connect(&Appearance::instance(), &Appearance::changed, m_highlighter, &QSyntaxHighlighter::rehighlight);
}

void CodeView::setCode(const QString& language, const QString& text) {
  // Highlighting more would make the window wait.
  constexpr qsizetype mostHighlighted = 300'000;
  if (text == toPlainText()) return;
  clear();
  m_highlighter->setGrammar(grammarOf(language));
  m_highlighter->setDocument(text.size() > mostHighlighted ? nullptr : document());
  setPlainText(text);
}

QString CodeView::commentMarkOf(const QString& language) { return grammarOf(language).comment; }

}  // namespace fusescope::ui
