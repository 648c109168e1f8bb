#include "profiler/remote/installation.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "model/content_hash.h"
#include "model/system/files.h"
#include "model/system/streams.h"
#include "model/system/temporary_folder.h"
#include "profiler/protocol.h"
#include "profiler/remote/hosts.h"
#include "profiler/remote/ssh.h"
#include "profiler/remote/worker_wanted.h"

namespace fusescope::remote {
namespace {

namespace fs = std::filesystem;

/// Sets `copies` and `copy`.
std::string foldersScript() {
  return formatted(R"(copies="${{XDG_DATA_HOME:-$HOME/.local/share}}/fusescope/workers"; copy="$copies/{}"; )",
                   contentHash(protocol::version()).substr(0, 12));
}

/// All but the C library's own, which belong to each machine's loader.
std::vector<fs::path> librariesOf(const fs::path& program, const std::stop_token& stop) {
  constexpr auto ofSystem = std::to_array<std::string_view>({"libc", "libm", "libdl", "libpthread", "librt"});
  const ProgramAnswer answer = runProgram({"ldd", program}, stop);
  if (!answer.succeeded) throw internalError("cannot list the libraries of {}: {}", program.string(), answer.output);
  std::vector<fs::path> libraries;
  for (const auto part : std::views::split(answer.output, '\n')) {  // "libz.so.1 => /lib/libz.so.1 (0x7f00)"
    const std::string_view line(part);
    const std::size_t start = line.find("=> /");
    if (start == std::string_view::npos) continue;
    const fs::path library = line.substr(start + 3, line.rfind(" (") - start - 3);
    const std::string name = library.filename();
    if (!std::ranges::contains(ofSystem, name.substr(0, name.find('.')))) libraries.push_back(library);
  }
  return libraries;
}

/// Links them into `bin` and `lib`, and returns their bytes.
std::uintmax_t gatherWorker(const TemporaryFolder& folder, const std::stop_token& stop) {
  std::uintmax_t bytes = 0;
  const auto add = [&](const fs::path& file, const char* place) {
    const fs::path link = folder / place / file.filename();
    if (!fs::exists(file) || fs::exists(link)) return;
    fs::create_directories(link.parent_path());
    fs::create_symlink(file, link);
    bytes += fs::file_size(file);
  };
  const fs::path worker = programBesideThis("fusescope-worker");
  add(worker, "bin");
  for (const fs::path& library : librariesOf(worker, stop)) {
    add(library, "lib");
    // These are loaded when they are needed.
    for (const char* name : {"libonnxruntime.so.1", "libvulkan.so.1"}) add(library.parent_path() / name, "lib");
  }
  return bytes;
}

}  // namespace

// Without `exec`, a worker that crashes leaves a status of its own, and ssh's means only that the link is lost.
std::string workerScript() {
  return foldersScript() +
         formatted(R"sh(echo; echo "{}$(uname -sm)"; PATH="$HOME/.local/bin:$PATH"; )sh", systemMarker) +
         R"(if [ -d "$copy" ]; then PATH="$copy/bin:$PATH"; )"
         R"(export LD_LIBRARY_PATH="$copy/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"; fi; )" +
         formatted("command -v fusescope-worker >/dev/null || exit {}; fusescope-worker; exit $?", statusOfNoWorker);
}

void copyWorkerTo(const std::string& address, const Monitor& monitor) {
  constexpr std::size_t step = 1 << 20;
  try {
    surveyRemote(address, monitor.stop);
  } catch (const WorkerWanted& wanted) {
    if (!wanted.canBeCopied()) throw;
  }
  const TemporaryFolder folder;
  const std::uintmax_t total = gatherWorker(folder, monitor.stop);
  writeFile(folder / "whole", "");
  const Process archive({"tar", "-chf", "-", "-C", folder / "", "bin", "lib", "whole"}, Process::Errors::Kept);
  // An archive that is cut short may still unpack, so only its last file shows that all have come.
  const auto ssh = startScript(
      address, foldersScript() + R"(new="$copies.new"; rm -rf "$new"; mkdir -p "$new" && tar -xof - -C "$new" && )"
                                 R"([ -e "$new/whole" ] && rm -rf "$copies" && mkdir "$copies" && mv "$new" "$copy" )"
                                 R"(|| { rm -rf "$new"; exit 1; })");
  const std::stop_callback killOnStop(monitor.stop, [&] { ssh->kill(); });
  for (std::size_t done = 0; true; done += step) {
    monitor.report({"Copying the worker", std::min<std::size_t>(done, total), total});
    const std::string bytes = readUpTo(archive.stream(), step);
    if (!writeAll(ssh->stream(), bytes) || bytes.size() < step) break;
  }
  ssh->closeInput();
  const int status = ssh->status();
  throwIfCancelled(monitor.stop);
  if (status != 0) throw badInput("cannot copy the worker to {}: {}", address, lastErrorsOf(*ssh));
}

}  // namespace fusescope::remote
