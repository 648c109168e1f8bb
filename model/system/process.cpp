#include "model/system/process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include "model/error.h"
#include "model/system/streams.h"

#undef MAP_TYPE  // of <sys/mman.h>; in a unity build it would break ONNX's parser

namespace fusescope {
namespace {

constexpr int statusOfSignals = 128;

Error cannotStart(const std::string& program, int cause) {
  return internalError("cannot start {}: {}", program, std::generic_category().message(cause));
}

std::vector<char*> argumentVectorOf(std::vector<std::string>& words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  return arguments;
}

}  // namespace

std::filesystem::path programBesideThis(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

void becomeProgram(std::vector<std::string> words) {
  execv(words[0].c_str(), argumentVectorOf(words).data());
  throw cannotStart(words[0], errno);
}

Process::Process(std::vector<std::string> words, Errors errors) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw cannotStart(words[0], errno);
  m_stream = ends[0];
  if (errors == Errors::Kept) m_errors = memfd_create("errors", MFD_CLOEXEC);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  if (errors == Errors::WithOutput) posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  if (m_errors >= 0) posix_spawn_file_actions_adddup2(&actions, m_errors, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (errors == Errors::Kept) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int cause =
      posix_spawnp(&m_id, words[0].c_str(), &actions, &attributes, argumentVectorOf(words).data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (cause == 0) return;
  close(m_stream);
  if (m_errors >= 0) close(m_errors);
  throw cannotStart(words[0], cause);
}

Process::~Process() {
  kill();
  close(m_stream);
  if (m_errors >= 0) close(m_errors);
  while (waitpid(m_id, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Process::closeInput() const { shutdown(m_stream, SHUT_WR); }

std::string Process::errors() const {
  std::string text(4096, '\0');
  const off_t start = std::max<off_t>(lseek(m_errors, 0, SEEK_CUR) - std::ssize(text), 0);
  text.resize(std::max<ssize_t>(pread(m_errors, text.data(), text.size(), start), 0));
  return text;
}

bool Process::hasEnded() const {
  siginfo_t info{};
  return waitid(P_PID, m_id, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

int Process::status() const {
  siginfo_t info{};
  while (waitid(P_PID, m_id, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  return info.si_status + (info.si_code == CLD_EXITED ? 0 : statusOfSignals);
}

std::optional<int> Process::statusWithin(std::chrono::milliseconds patience) const {
  for (const auto end = std::chrono::steady_clock::now() + patience; !hasEnded();) {
    if (std::chrono::steady_clock::now() > end) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return status();
}

// Until the destructor has waited for it, the child keeps its id, so this cannot hit another process. What it has
// started may hold the stream open, so that is ended too.
void Process::kill() const {
  ::kill(m_id, SIGKILL);
  shutdown(m_stream, SHUT_RDWR);
}

std::string describeEnding(int status) {
  const int signal = status - statusOfSignals;
  if (signal <= 0 || signal >= NSIG) return formatted("ended with status {}", status);
  if (signal == SIGKILL) return "was killed, perhaps for lack of memory";
  return formatted("crashed ({})", strsignal(signal));
}

ProgramAnswer runProgram(std::vector<std::string> words, const std::stop_token& stop) {
  const Process process(std::move(words), Process::Errors::WithOutput);
  const std::stop_callback killOnStop(stop, [&] { process.kill(); });
  process.closeInput();
  std::string output = readToEnd(process.stream());
  const bool succeeded = process.status() == 0;
  throwIfCancelled(stop);
  return {succeeded, std::move(output)};
}

}  // namespace fusescope
