#pragma once

#include "ui/widgets/choice_button.h"

namespace fusescope::ui {

class Document;

/// A choice among the values of the option of this name, which goes into the Recipe.
ChoiceButton* makeOptionButton(Document& document, const QString& name, std::string_view optionName);

}  // namespace fusescope::ui
