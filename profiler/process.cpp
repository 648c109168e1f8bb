#include "profiler/process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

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

Process::Process(const std::filesystem::path& program) {
  const auto failure = [&](int code) {
    return internalError("cannot start {}: {}", program.string(), std::generic_category().message(code));
  };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw failure(errno);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  std::string name = program.string();
  const std::array<char*, 2> arguments{name.data(), nullptr};
  const int code = posix_spawn(&m_id, name.c_str(), &actions, nullptr, arguments.data(), environ);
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

}  // namespace fusescope
