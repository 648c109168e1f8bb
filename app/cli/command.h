#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/runs/json_field.h"
#include "profiler/runs/workspace.h"

namespace fusescope::cli {

/// An argument of one command. The options that make up a Recipe are declared in optimizer/options.cpp instead.
struct Flag {
  /// What it names, for the guard against overwriting and for a folder of models.
  enum class Writes : std::uint8_t { Nothing, OneFile, FilePerModel, FolderPerModel };

  std::string_view names;        ///< "-o,--output", or "MODEL" for one given by its place; it goes by the last
  std::string_view placeholder;  ///< empty for a flag without a value
  std::string_view help;
  bool required = false;
  std::vector<std::string> choices;
  Writes writes = Writes::Nothing;

  /// Its name in Arguments.
  [[nodiscard]] std::string key() const { return std::string(names.substr(names.rfind(',') + 1)); }
};

/// One that names a file to write.
inline Flag outputFlag(std::string_view names, std::string_view help,
                       Flag::Writes writes = Flag::Writes::FilePerModel) {
  return {.names = names, .placeholder = "FILE", .help = help, .writes = writes};
}

inline Flag required(Flag flag) {
  flag.required = true;
  return flag;
}

inline const Flag jsonFlag = outputFlag(
    "--json", "Writes the results as JSON too; - writes only that, to standard output.", Flag::Writes::OneFile);

struct Command;

struct Arguments {
  const Command* command = nullptr;
  std::map<std::string, std::vector<std::string>, std::less<>> given;  ///< a flag can be repeated
  Recipe recipe;
  /// Of `--workspace`, if that exists. It has supplied MODEL, the Recipe and `--inputs`, where they were not given.
  std::optional<WorkspaceState> workspace;
  /// What load() has made of the Recipe's, for `--save-recipe`.
  mutable std::optional<Calibration> calibrated;

  [[nodiscard]] bool has(std::string_view flag) const { return given.contains(flag); }
  /// The last that was given.
  [[nodiscard]] std::string text(std::string_view flag, std::string_view otherwise = {}) const {
    const auto found = given.find(flag);
    return found == given.end() ? std::string(otherwise) : found->second.back();
  }
  [[nodiscard]] std::vector<std::string> list(std::string_view flag) const {
    return has(flag) ? given.find(flag)->second : std::vector<std::string>();
  }
};

/// What `read` makes of the flag's text. Its errors name the flag.
template <class Read>
auto readFlag(const Arguments& arguments, std::string_view flag, Read read) {
  try {
    return arguments.has(flag) ? std::optional(read(arguments.text(flag))) : std::nullopt;
  } catch (const Error& error) {
    throw badInput("{}: {}", flag, error.what());
  }
}

struct Command {
  std::string_view name;
  std::string_view summary;
  std::vector<Flag> flags;
  /// Prints for people, and returns the same facts for `--json`. A "failure" among them is a check that was not met.
  Json (*run)(const Arguments& arguments) = nullptr;
  bool takesRecipe = true;      ///< and the other flags that all work on a model shares
  bool savesOwnRecipe = false;  ///< `--save-recipe` gets one that it finds, and not the one that it was given
};

Command inspectCommand();
Command renderCommand();
Command runModelCommand();
Command profileCommand();
Command memoryCommand();
Command optimizeCommand();
Command buildCommand();
Command precisionCommand();
Command tuneCommand();
Command fusionCommand();
Command compareCommand();
Command accuracyCommand();
Command runsCommand();
Command codeCommand();
Command devicesCommand();
Command optionsCommand();
Command sampleCommand();
Command manualCommand();
Command completionCommand();

/// Its own, and those that it shares with others.
std::vector<Flag> flagsOf(const Command& command);

std::span<const Command> commands();
/// Null if there is none.
const Command* findCommand(std::string_view name);

/// Runs the command, and writes the files that `--json` and `--save-recipe` name. Throws a failure after that.
void runCommand(const Arguments& arguments);

}  // namespace fusescope::cli
