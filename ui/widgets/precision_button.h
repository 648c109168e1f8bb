#pragma once

#include <optional>
#include <string>

#include "ui/widgets/choice_button.h"

namespace fusescope::ui {

/// Gets the name of a precision, or an empty one where the choice is taken back.
using PrecisionChosen = std::function<void(std::string_view name)>;

/// The precisions that a user can choose, in the order of the menus.
std::span<const Precision> offeredPrecisions();
/// One line on what it does.
QString helpOn(Precision precision);

/// `current` is empty where nothing is chosen, which is called `unset`, and absent where the choices differ.
ChoiceButton* makePrecisionButton(const QString& name, const std::optional<std::string>& current, const QString& unset,
                                  const PrecisionChosen& chosen);

}  // namespace fusescope::ui
