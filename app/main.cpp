// fusescope: the command line. With no command, it becomes the window.

#include <QByteArrayView>
#include <QtEnvironmentVariables>
#include <cstdio>

#include "app/cli/console.h"
#include "app/cli/parser.h"
#include "model/error.h"
#include "model/system/process.h"

namespace fusescope::cli {
namespace {

constexpr int exitCheckFailed = 1;
constexpr int exitBadInput = 2;

bool isSet(const char* variable) { return !qEnvironmentVariableIsEmpty(variable); }

/// `fusescope` or `fusescope MODEL`. A bare word that names no file is more likely a mistyped command.
bool asksForWindow(std::span<char*> words) {
  if (words.size() != 2) return words.size() < 2;
  const std::string_view word = words[1];
  if (word.starts_with('-') || findCommand(word)) return false;
  return word.find_first_of("./") != std::string_view::npos || std::filesystem::exists(word);
}

[[noreturn]] void becomeWindow(std::span<char*> words) {
  if (!isSet("DISPLAY") && !isSet("WAYLAND_DISPLAY") && !isSet("QT_QPA_PLATFORM")) {
    throw badInput("there is no display for the window; `fusescope --help` lists the commands, which need none");
  }
  std::vector<std::string> command{programBesideThis("fusescope-gui")};
  if (words.size() > 1) command.emplace_back(words[1]);
  becomeProgram(std::move(command));
}

int runCommandLine(std::span<char*> words) {
  // With no locale, as in a container, Qt takes this one too, but prints a warning.
  if (!isSet("LC_ALL") && !isSet("LC_CTYPE") && !isSet("LANG")) qputenv("LC_CTYPE", "C.UTF-8");
  try {
    if (asksForWindow(words)) becomeWindow(words);
    if (const std::optional<Arguments> arguments = parseArguments(words)) runCommand(*arguments);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw badInput("cannot write to standard output");
    return 0;
  } catch (const Error& error) {
    log(Level::Error, error.what());
    return error.kind() == Error::Kind::BadInput ? exitBadInput : exitCheckFailed;
  } catch (const std::bad_alloc&) {
    log(Level::Error, "there is not enough memory for this model at these shapes");
    return exitBadInput;
  } catch (const std::filesystem::filesystem_error& error) {
    log(Level::Error, formatted("{}: {}", error.path1().string(), error.code().message()));
    return exitBadInput;
  } catch (const std::exception& error) {
    log(Level::Error, formatted("internal error: {}", error.what()));
    return exitCheckFailed;
  }
}

}  // namespace
}  // namespace fusescope::cli

int main(int argc, char** argv) { return fusescope::cli::runCommandLine({argv, static_cast<std::size_t>(argc)}); }
