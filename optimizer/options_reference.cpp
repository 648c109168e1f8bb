#include "model/text.h"
#include "optimizer/aliases.h"
#include "optimizer/options.h"

namespace fusescope {
namespace {

std::string asCode(std::string_view text) { return text.empty() ? "" : formatted("`{}`", text); }

std::string optionTables() {
  std::string text;
  std::string_view group;
  for (const Option& option : options()) {
    if (std::exchange(group, option.group) != option.group) {
      text += formatted("\n## {}\n\n| Flag | Default | Effect |\n|---|---|---|\n", group);
    }
    const std::string choices = option.choices.empty() ? "" : " Choices: " + joined(option.choices, ", ", asCode) + ".";
    text += formatted("| `--{}{}{}` | {} | {}{} |\n", option.name, option.placeholder.empty() ? "" : " ",
                      option.placeholder, asCode(option.text({})), option.help, choices);
  }
  return text;
}

std::string aliasTable() {
  std::string text = "| Tool | Option | Here |\n|---|---|---|\n";
  for (const Alias& alias : aliases()) {
    const std::string effects = joined(alias.effects, " ", [](const auto& effect) {
      if (effect.second == "true") return formatted("`--{}`", effect.first);
      return formatted("`--{}{}{}`", effect.first, effect.second == "false" ? "=" : " ", effect.second);
    });
    text += formatted("| {} | {}`{}={}` | {} |\n", alias.tool, alias.import || alias.importSome ? "e.g. " : "",
                      alias.name, alias.value,
                      alias.isModel     ? "in the place of `MODEL`"
                      : effects.empty() ? "nothing"
                                        : effects);
  }
  return text;
}

}  // namespace

std::string optionsReference() {
  return formatted(R"(# Options

<!-- Written by `fusescope options > docs/options.md`, from the declarations in optimizer/. -->

Each option is a flag of the [command line](command-line.md) and a key in a [recipe](recipes.md). `_` and `-` are the
same in their names. A flag that takes a list can be repeated, and a flag replaces the recipe's value. A flag that
takes no value is switched off with `=false`. A separator that belongs to an item, as in a node's name, is written `\;`.
{}
## Other tools' names

Any name can be given as `--set name=value`, and one without `::` also as a flag of its own.

{})",
                   optionTables(), aliasTable());
}

}  // namespace fusescope
