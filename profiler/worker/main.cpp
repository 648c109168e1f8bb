// fusescope-worker: runs models for a client that talks to it on its standard streams. See profiler/protocol.proto.

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "profiler/worker/server.h"

namespace {

/// Ends the process when the client goes, even in the middle of a run. PR_SET_PDEATHSIG will not do, as it follows the
/// thread that started us, and not its process.
void exitWithClient(int input) {
  std::thread([input] {
    pollfd watched{.fd = input, .events = POLLRDHUP};
    while (poll(&watched, 1, -1) <= 0) {
    }
    _exit(0);
  }).detach();
}

}  // namespace

int main() {
  if (isatty(STDIN_FILENO) != 0) {
    std::fputs("fusescope-worker is started by fusescope, and not by hand\n", stderr);
    return 2;
  }
  // Libraries and drivers print to standard output, so the protocol moves off it before any is loaded.
  const int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  exitWithClient(STDIN_FILENO);
  std::signal(SIGINT, SIG_IGN);  // a terminal sends Ctrl-C to us too, and what it means is for the client to say

  fusescope::Server server({STDIN_FILENO, output});
  server.serve();
  _exit(0);  // nothing is left to save, and taking the compiler apart is slow
}
