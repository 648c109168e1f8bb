#pragma once

#include <QIcon>
#include <QString>

#include "ui/style/appearance.h"

namespace fusescope::ui {

/// `resources/icons/NAME.svg`, drawn at any scale in the colour that the tone has when it is painted.
QIcon iconOf(const QString& name, Tone tone = Tone::Muted);
/// A dot in the colour of a family of operators.
QIcon iconOf(Family family);
/// Likewise, of a precision.
QIcon iconOf(Precision precision);

}  // namespace fusescope::ui
