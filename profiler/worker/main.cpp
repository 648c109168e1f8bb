// fusescope-worker: runs models for a client that talks to it on its standard streams. See profiler/protocol.proto.

#include <cstdio>
#include <cstdlib>

#include "model/system/streams.h"
#include "profiler/worker/server.h"

int main() {
  if (fusescope::isTerminal(stdin)) {
    std::fputs("fusescope-worker is started by fusescope, and not by hand\n", stderr);
    return 2;
  }
  const auto [input, output] = fusescope::takeStandardStreams();  // before any driver is loaded, as they print
  fusescope::Server server({input, output});
  server.serve();
  std::_Exit(0);  // nothing is left to save, and taking the compiler apart is slow
}
