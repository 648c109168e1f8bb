#include "profiler/process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "model/error.h"

namespace fusescope {

std::filesystem::path programBesideThis(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

Process::Process(std::vector<std::string> words, bool sendsErrorsToo) {
  const auto failure = [&](int code) {
    return internalError("cannot start {}: {}", words[0], std::generic_category().message(code));
  };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw failure(errno);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  if (sendsErrorsToo) posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  const int code = posix_spawnp(&m_id, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (code != 0) {
    close(ends[0]);
    throw failure(code);
  }
  m_socket = ends[0];
}

Process::~Process() {
  if (m_id != 0) finish();
}

bool Process::hasEnded() const {
  siginfo_t info{};
  return waitid(P_PID, m_id, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

bool Process::succeeds() const {
  siginfo_t info{};
  while (waitid(P_PID, m_id, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  return info.si_code == CLD_EXITED && info.si_status == 0;
}

// Until it is waited for, the child keeps its id, so this cannot hit another process.
void Process::kill() const { ::kill(m_id, SIGKILL); }

std::string Process::finish() {
  kill();  // one that is already on its way out keeps the status that it had
  close(std::exchange(m_socket, -1));
  int status = 0;
  while (waitpid(m_id, &status, 0) < 0 && errno == EINTR) {
  }
  m_id = 0;
  if (!WIFSIGNALED(status)) return formatted("ended with status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGKILL) return "was killed, perhaps for lack of memory";
  return formatted("crashed ({})", strsignal(WTERMSIG(status)));
}

ProgramAnswer runProgram(std::vector<std::string> words, const std::stop_token& stop) {
  const Process process(std::move(words), true);
  const std::stop_callback killOnStop(stop, [&] { process.kill(); });
  shutdown(process.socket(), SHUT_WR);
  ProgramAnswer answer;
  std::array<char, 4096> chunk{};
  for (ssize_t count = 1; count > 0 || (count < 0 && errno == EINTR);) {
    count = read(process.socket(), chunk.data(), chunk.size());
    answer.output.append(chunk.data(), std::max<ssize_t>(count, 0));
  }
  answer.succeeded = process.succeeds();
  throwIfCancelled(stop);
  return answer;
}

}  // namespace fusescope
