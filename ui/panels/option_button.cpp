#include "ui/panels/option_button.h"

#include "optimizer/options.h"
#include "ui/document/document.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

ChoiceButton* makeOptionButton(Document& document, const QString& name, std::string_view optionName) {
  const Option& option = *findOption(optionName);
  auto* button =
      new ChoiceButton(name, option.choices, option.text(document.recipe()), [&document, &option](std::size_t place) {
        document.editRecipe("changing " + shown(option.name), "Nothing was changed",
                            [&](Recipe& recipe) { option.assign(recipe, {std::string(option.choices[place])}); });
      });
  button->setToolTip(plainToolTip(shown(option.help).remove('`')));
  return button;
}

}  // namespace fusescope::ui
