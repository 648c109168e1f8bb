#pragma once

#include <QString>
#include <QStringList>

#include "optimizer/options.h"

// For tests that link the optimizer.

namespace fusescope::test {

/// The Recipe with these options set, each by its name.
inline Recipe recipeWith(std::initializer_list<std::pair<const char*, const char*>> settings, Recipe recipe = {}) {
  for (const auto& [name, value] : settings) setOption(recipe, name, value);
  return recipe;
}

/// Likewise, from "name=value name=value".
inline Recipe withSettings(Recipe recipe, const QString& settings) {
  for (const QString& setting : settings.split(' ', Qt::SkipEmptyParts))
    setOption(recipe, setting.section('=', 0, 0).toStdString(), setting.section('=', 1).toStdString());
  return recipe;
}

}  // namespace fusescope::test
