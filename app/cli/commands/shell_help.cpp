// The options' reference, the man page and the completions, from the same declarations as --help.
#include <algorithm>
#include <ranges>

#include "app/cli/command.h"
#include "app/cli/console.h"
#include "optimizer/option_values.h"
#include "optimizer/options.h"

namespace fusescope::cli {
namespace {

/// A command's flag or a Recipe's option.
struct Entry {
  std::vector<std::string> names;
  std::string_view placeholder;
  std::string_view help;
  std::vector<std::string> choices;
};

Entry entryOf(const Flag& flag) {
  return {std::ranges::to<std::vector<std::string>>(spelling::partsOf(flag.names, ',')), flag.placeholder, flag.help,
          flag.choices};
}

Entry entryOf(const Option& option) {
  return {{formatted("--{}", option.name)},
          option.placeholder,
          option.help,
          std::ranges::to<std::vector<std::string>>(option.choices)};
}

std::vector<Entry> entriesOf(const auto& declarations) {
  return {std::from_range, declarations | std::views::transform([](const auto& each) { return entryOf(each); })};
}

std::string inRoff(std::string_view text) {
  std::string escaped = R"(\&)";  // so that no line starts as a request
  for (const char letter : text) {
    if (letter == '\\' || letter == '-') escaped += '\\';
    escaped += letter == '\\' ? 'e' : letter;
  }
  return escaped;
}

std::string inRoff(const std::vector<Entry>& entries) {
  return joined(entries, "", [](const Entry& entry) {
    const std::string choices =
        entry.choices.empty() ? "" : " Choices: " + joined(entry.choices, ", ", std::identity()) + ".";
    return formatted(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", inRoff(joined(entry.names, ", ", std::identity())),
                     inRoff(entry.placeholder), inRoff(std::string(entry.help) + choices));
  });
}

std::string manPage() {
  std::string text = R"(.\" -*- coding: utf-8 -*-
.TH FUSESCOPE 1 "" "Fusescope )" FUSESCOPE_VERSION R"("
.nh
.ad l
.SH NAME
fusescope \- profile and optimize ONNX models
.SH SYNOPSIS
\fBfusescope\fR [\fIMODEL\fR]
.br
\fBfusescope\fR \fICOMMAND\fR [\fIFLAGS\fR] [\fIOPTIONS\fR]
.SH DESCRIPTION
With no command, it opens the window. No command needs a display.
.SH COMMANDS
)";
  for (const Command& command : commands())
    text += formatted(".SS {}\n{}\n{}", command.name, inRoff(command.summary), inRoff(entriesOf(command.flags)));
  text += ".SH OPTIONS\nEvery command that works on a model takes these.\n" + inRoff(entriesOf(flagsOf(Command())));
  for (const auto group :
       options() | std::views::chunk_by([](const Option& a, const Option& b) { return a.group == b.group; }))
    text += formatted(".SS {}\n{}", group.front().group, inRoff(entriesOf(group)));
  return text +
         ".SH EXIT STATUS\n0 if it is done, 1 if a check or a budget was not met, and 2 for bad input or usage.\n";
}

/// Lines of a `case` on the word before the cursor, and then all the flags.
std::string completionsOf(const std::vector<Entry>& entries) {
  std::string text = "    case $before in\n";
  std::string flags;
  for (const Entry& entry : entries) {
    if (!entry.names[0].starts_with('-')) continue;
    flags += " " + joined(entry.names, " ", std::identity());
    if (entry.choices.empty()) continue;
    text += formatted("      {}) choices='{}' ;;\n", joined(entry.names, "|", std::identity()),
                      joined(entry.choices, " ", std::identity()));
  }
  return formatted("{}    esac\n    flags+='{}'\n", text, flags);
}

std::string completionScript() {
  std::string cases;
  std::string withRecipes;
  for (const Command& command : commands()) {
    cases += formatted("  {})\n{}    ;;\n", command.name, completionsOf(entriesOf(flagsOf(command))));
    if (command.takesRecipe) withRecipes += formatted("{}{}", withRecipes.empty() ? "" : "|", command.name);
  }
  return formatted(
      R"(# Completions of fusescope for bash, and for zsh after bashcompinit. What has none is a file's name.
_fusescope() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} flags=--help choices=
  ((COMP_CWORD > 1)) || choices='{}'
  case ${{COMP_WORDS[1]}} in
{}  esac
  case ${{COMP_WORDS[1]}} in
  {})
{}    ;;
  esac
  [[ $word == -* ]] && choices=$flags
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}}
complete -o default -F _fusescope fusescope
)",
      joined(commands(), " ", [](const Command& command) { return command.name; }), cases, withRecipes,
      completionsOf(entriesOf(options())));
}

template <std::string (*Text)()>
Json printText(const Arguments& /*arguments*/) {
  printVerbatim(Text());
  return Json::object();
}

}  // namespace

Command optionsCommand() {
  return {.name = "options",
          .summary = "Prints the reference of all options, as Markdown.",
          .run = printText<optionsReference>,
          .takesRecipe = false};
}

Command manualCommand() {
  return {.name = "manual",
          .summary = "Prints the man page: `fusescope manual | man -l -`.",
          .run = printText<manPage>,
          .takesRecipe = false};
}

Command completionCommand() {
  return {.name = "completion",
          .summary = "Prints completions for bash: `source <(fusescope completion)`.",
          .run = printText<completionScript>,
          .takesRecipe = false};
}

}  // namespace fusescope::cli
