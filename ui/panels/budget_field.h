#pragma once

#include <QLineEdit>
#include <functional>
#include <string>

namespace fusescope::ui {

class Document;

/// A field for a bound, as wide as a ChoiceButton. `commit` gets its text after an edit, which is empty to remove the
/// bound. If that throws, the error is reported.
QLineEdit* makeBudgetField(Document& document, const QString& name, const QString& text,
                           const std::function<void(const std::string&)>& commit);

}  // namespace fusescope::ui
