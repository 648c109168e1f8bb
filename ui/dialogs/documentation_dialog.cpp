#include "ui/dialogs/documentation_dialog.h"

#include <QDialog>
#include <QTextBrowser>
#include <QTextDocumentFragment>

#include "model/analysis/attribute_text.h"
#include "ui/widgets/controls.h"

// Only text from ONNX's own schemas is read as Markdown here, and never text from a model.

namespace fusescope::ui {
namespace {

constexpr QTextDocument::MarkdownFeatures schemaMarkdown{QTextDocument::MarkdownDialectGitHub,
                                                         QTextDocument::MarkdownNoHTML};

QString entryOf(const std::string& name, const std::string& remark, const std::string& description) {
  return QString::fromStdString(formatted("- **{}**{}: ", name, remark.empty() ? "" : " (" + remark + ")")) +
         QString::fromStdString(description).simplified() + '\n';
}

QString markdownOf(const QString& op, const OperatorDocs& docs) {
  QString text = QString("## %1\n\nSince opset %2\n\n").arg(op).arg(docs.sinceOpset) +
                 QString::fromStdString(docs.description).trimmed();
  if (!docs.attributes.empty()) text += "\n\n### Attributes\n\n";
  for (const OperatorDocs::AttributeDocs& attribute : docs.attributes) {
    std::string remark = attribute.type + (attribute.required ? ", required" : "");
    if (attribute.byDefault) remark += ", by default " + toString(*attribute.byDefault);
    text += entryOf(attribute.name, remark, attribute.description);
  }
  for (const auto& [title, parameters] : {std::pair("Inputs", &docs.inputs), std::pair("Outputs", &docs.outputs)}) {
    if (!parameters->empty()) text += QString("\n\n### %1\n\n").arg(title);
    for (const OperatorDocs::Parameter& parameter : *parameters) {
      const char* remark = parameter.variadic ? "any number" : "";
      text += entryOf(parameter.name, parameter.optional ? "optional" : remark, parameter.description);
    }
  }
  return text;
}

}  // namespace

QString summaryOf(const OperatorDocs& docs) {
  const QStringList paragraphs = QString::fromStdString(docs.description).trimmed().remove("```").split("\n\n");
  const bool leadsOn = paragraphs.front().endsWith(':');  // to a formula
  const QString paragraph = paragraphs.mid(0, leadsOn ? 2 : 1).join(' ');
  const QString text = QTextDocumentFragment::fromMarkdown(paragraph.simplified(), schemaMarkdown).toPlainText();
  constexpr int limit = 320;
  return text.size() > limit ? text.left(text.lastIndexOf(' ', limit)) + "…" : text;
}

void openDocumentationDialog(QWidget* parent, const QString& op, const OperatorDocs& docs) {
  auto* dialog = new QDialog(parent);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(op);
  auto* browser = new QTextBrowser;
  browser->setAccessibleName("Documentation");
  browser->setOpenLinks(false);  // the specification's links are to its own other pages
  browser->document()->setDocumentMargin(22);
  browser->document()->setIndentWidth(20);
  browser->document()->setMarkdown(markdownOf(op, docs), schemaMarkdown);
  makeColumn(dialog)->addWidget(browser);
  dialog->resize(720, 640);
  dialog->show();
}

}  // namespace fusescope::ui
