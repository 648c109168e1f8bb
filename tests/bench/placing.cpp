// Times the placing of 50,000 buffers in an arena, and says how far that is above its lower bound.
#include <chrono>
#include <functional>
#include <print>
#include <random>
#include <vector>

#include "optimizer/memory/offsets.h"

namespace {

using fusescope::memory::Lease;

constexpr int buffers = 50'000;

void place(const char* name, const std::function<int(int step, int chance)>& lastUse) {
  std::mt19937 random(buffers);
  std::vector<Lease> leases;
  for (int step = 0; step < buffers; ++step) {
    const auto bytes = static_cast<std::int64_t>(64 * (1 + (random() % 4096)));
    leases.push_back({bytes, step, lastUse(step, static_cast<int>(random() % buffers))});
  }
  const auto start = std::chrono::steady_clock::now();
  const auto size = static_cast<double>(placeLeases(leases));
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  std::println("{:28} {:6.0f} ms   {:.3f} of the bound", name, time.count(),
               size / static_cast<double>(lowerBoundOf(leases)));
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): a benchmark may end so
  place("a chain with short skips", [](int step, int chance) { return step + 1 + (chance % 4); });
  place("skips of up to 100 steps", [](int step, int chance) { return step + 1 + (chance % 100); });
  place("nested, as in training", [](int step, int /*chance*/) { return (2 * buffers) - step; });
  place("any lifetimes", [](int step, int chance) { return step + chance; });
}
