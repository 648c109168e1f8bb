#include "profiler/shipping/toolchain.h"

#include <algorithm>
#include <cstdlib>

#include "model/error.h"
#include "model/system/process.h"
#include "optimizer/option_values.h"
#include "optimizer/shipping.h"

namespace fusescope {
namespace {

/// Empty if the program is missing or fails.
std::string answerOf(const std::vector<std::string>& words, const std::stop_token& stop) {
  try {
    const ProgramAnswer answer = runProgram(words, stop);
    return answer.succeeded ? std::string(spelling::trimmed(answer.output)) : "";
  } catch (const Error&) {
    throwIfCancelled(stop);
    return {};
  }
}

}  // namespace

Toolchain::Toolchain(std::string_view architecture, std::stop_token stop) : m_stop(std::move(stop)) {
  const bool isOurs = architecture == hostArchitecture();
  const char* chosen = std::getenv("FUSESCOPE_CC");
  m_compiler = chosen && *chosen ? chosen : isOurs ? "cc" : formatted("{}-linux-gnu-gcc", architecture);
  const auto lack = [&](const std::string& what) {
    const std::string packages = isOurs                      ? "gcc and libc6-dev"
                                 : architecture == "aarch64" ? "gcc-aarch64-linux-gnu and libc6-dev-arm64-cross"
                                                             : "gcc-x86-64-linux-gnu and libc6-dev-amd64-cross";
    return badInput("a compiled library needs a C toolchain for {}, and {}. On Debian, install {}; or set FUSESCOPE_CC",
                    architecture, what, packages);
  };
  const std::string machine = answerOf({m_compiler, "-dumpmachine"}, m_stop);
  if (machine.empty()) throw lack(formatted("'{}' cannot be run", m_compiler));
  if (!machine.starts_with(architecture)) throw lack(formatted("'{}' is for {}", m_compiler, machine));
  m_archiver = answerOf({m_compiler, "-print-prog-name=ar"}, m_stop);
  if (answerOf({m_archiver, "--version"}, m_stop).empty()) throw lack(formatted("'{}' cannot be run", m_archiver));
}

void Toolchain::run(const std::vector<std::string>& words) const {
  constexpr std::size_t longestComplaint = 1500;
  const ProgramAnswer answer = runProgram(words, m_stop);
  if (!answer.succeeded)
    throw badInput("'{}' failed: {}", words[0], spelling::trimmed(answer.output).substr(0, longestComplaint));
}

void Toolchain::link(const std::filesystem::path& folder, const std::string& name) const {
  const std::filesystem::path parts = std::filesystem::absolute(folder / "parts");
  const std::filesystem::path library = std::filesystem::absolute(folder / "library");
  const std::string runtime = parts / "runtime.o";
  const std::string archive = library / "lib" / ("lib" + name + ".a");
  const std::string shared = library / "lib" / ("lib" + name + ".so");
  const std::string headers = library / "include";
  run({m_compiler, "-std=c11", "-O2", "-fPIC", "-iquote", headers, "-c", parts / "runtime.c", "-o", runtime});

  std::vector<std::string> archiving;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(parts)) {
    if (file.extension() == ".o") archiving.push_back(file);
  }
  std::ranges::sort(archiving);
  archiving.insert(archiving.begin(), {m_archiver, "rcsD", archive});
  run(archiving);

  // What comes from the archive is hidden, which leaves the header's functions.
  run({m_compiler, "-shared", "-pthread", "-Wl,-z,defs,--exclude-libs,ALL,-soname,lib" + name + ".so", runtime, archive,
       "-lm", "-o", shared});
  run({m_compiler, "-std=c11", "-O2", "-iquote", headers, library / "example.c", shared, "-Wl,-rpath,$ORIGIN/lib", "-o",
       library / "example"});
}

}  // namespace fusescope
