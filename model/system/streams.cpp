#include "model/system/streams.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <thread>

namespace fusescope {

bool writeAll(int stream, std::string_view bytes) {
  while (!bytes.empty()) {
    // On a socket, a peer that has died gives an error instead of a SIGPIPE.
    ssize_t count = ::send(stream, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno == ENOTSOCK) count = ::write(stream, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

std::string readUpTo(int stream, std::size_t count) {
  std::string bytes(count, '\0');
  std::size_t done = 0;
  while (done < count) {
    const ssize_t more = ::read(stream, &bytes[done], count - done);
    if (more == 0 || (more < 0 && errno != EINTR)) break;
    done += std::max<ssize_t>(more, 0);
  }
  bytes.resize(done);
  return bytes;
}

std::string readToEnd(int stream) {
  constexpr std::size_t step = 4096;
  std::string bytes;
  for (std::size_t asked = 0; bytes.size() == asked; asked += step) bytes += readUpTo(stream, step);
  return bytes;
}

bool isTerminal(std::FILE* file) { return isatty(fileno(file)) != 0; }

StandardStreams takeStandardStreams() {
  const int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::signal(SIGINT, SIG_IGN);  // a terminal sends it to us too, and what it means is for the client to say
  // PR_SET_PDEATHSIG will not do, as it follows the thread that started us, and not its process.
  std::thread([] {
    pollfd watched{.fd = STDIN_FILENO, .events = POLLRDHUP};
    while (poll(&watched, 1, -1) <= 0) {
    }
    _exit(0);
  }).detach();
  return {STDIN_FILENO, output};
}

}  // namespace fusescope
