#include "backends/cpu/mover.h"

#include <algorithm>
#include <functional>

namespace fusescope::cpu {

Mover::Mover(const Schedule& schedule, const PackedWeights& weights)
    : m_schedule(schedule),
      m_weights(weights),
      m_swapped(schedule.swapBytes > 0 ? std::make_unique<SpillFile>(schedule.swapBytes) : nullptr),
      m_actsBefore(schedule.kernels.size()),
      m_stints(schedule.moves.size()) {
  for (const Move& move : schedule.moves) m_actsBefore[move.start] = m_actsBefore[move.finish] = true;
  if (std::ranges::any_of(schedule.moves, &Move::overlaps))
    m_thread = std::jthread(std::bind_front(&Mover::serve, this));
}

Mover::~Mover() {
  awaitBackground();
  m_thread.request_stop();
  m_begun.release();
}

void Mover::moveBefore(std::size_t kernel, std::byte* arena) {
  awaitBackground();
  if (m_failure) std::rethrow_exception(std::exchange(m_failure, nullptr));
  m_arena = arena;
  const std::span<const Move> moves =
      std::ranges::equal_range(m_schedule.moves, static_cast<int>(kernel), {}, &Move::start);
  const std::size_t waitedFor = std::ranges::find_if(moves, &Move::overlaps) - moves.begin();
  carryOut(moves.first(waitedFor));
  m_background = moves.subspan(waitedFor);
  if (!m_background.empty()) m_begun.release();
}

void Mover::carryOut(std::span<const Move> moves) {
  for (const Move& move : moves) {
    ThreadTeam::Stint& stint = m_stints[&move - m_schedule.moves.data()];
    stint.start = ThreadTeam::Clock::now();
    if (move.kind == Move::Kind::FetchWeights) {
      const Kernel& launch = m_schedule.kernels[move.subject];
      const auto [offset, bytes] = m_weights.inFile[move.subject];
      m_weights.file->read(offset, std::span(m_arena + m_schedule.arenaBytes + launch.weightOffset.value_or(0), bytes));
    } else {
      const Buffer& buffer = m_schedule.buffers[move.subject];
      const std::span bytes(m_arena + buffer.offset, buffer.bytes);
      if (move.kind == Move::Kind::SwapOut) m_swapped->write(move.storeOffset, bytes);
      if (move.kind == Move::Kind::SwapIn) m_swapped->read(move.storeOffset, bytes);
      if (move.kind == Move::Kind::Poison) std::ranges::fill(bytes, std::byte{0xff});  // a NaN in every type of float
    }
    stint.end = ThreadTeam::Clock::now();
  }
}

void Mover::serve(const std::stop_token& stop) {
  for (m_begun.acquire(); !stop.stop_requested(); m_begun.acquire()) {
    try {
      carryOut(m_background);
    } catch (...) {
      m_failure = std::current_exception();
    }
    m_done.release();
  }
}

void Mover::awaitBackground() {
  if (m_background.empty()) return;
  m_done.acquire();
  m_background = {};
}

}  // namespace fusescope::cpu
