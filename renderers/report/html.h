#pragma once

#include <string>
#include <string_view>

#include "renderers/report/report.h"

namespace fusescope::report {

/// As text, in an element or in an attribute between double quotes.
std::string inHtml(std::string_view text, bool keepsLines = false);

/// The run's clusters as SVG, in a layer for each theme and overlay, with what page.js needs to work them.
std::string graphAsHtml(const Report& report);

}  // namespace fusescope::report
