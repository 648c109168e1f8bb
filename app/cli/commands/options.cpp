#include "optimizer/options.h"

#include "app/cli/command.h"
#include "app/cli/console.h"

namespace fusescope::cli {

Command optionsCommand() {
  return {.name = "options",
          .summary = "Prints the reference of all options, as Markdown.",
          .run =
              [](const Arguments& /*arguments*/) {
                printVerbatim(optionsReference());
                return Json::object();
              },
          .takesRecipe = false};
}

}  // namespace fusescope::cli
