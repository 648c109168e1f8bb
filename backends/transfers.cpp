#include "backends/transfers.h"

#include "optimizer/memory/weights.h"

namespace fusescope {

Transfer transferOf(const Schedule& schedule, const Move& move) {
  const bool isUpload = move.kind != Move::Kind::SwapOut;
  Transfer transfer{.isUpload = isUpload, .cluster = schedule.kernels[isUpload ? move.finish : move.start - 1].cluster};
  if (move.kind == Move::Kind::FetchWeights) {
    transfer.tensors = "weights";
    transfer.bytes = memory::streamableBytesOf(schedule, schedule.kernels[move.subject]);
  } else {
    transfer.tensors = tensorNameOf(schedule, move.subject);
    transfer.bytes = schedule.buffers[move.subject].bytes;
  }
  return transfer;
}

std::string tensorNameOf(const Schedule& schedule, int buffer) {
  const std::string& name = schedule.program.stages[schedule.buffers[buffer].stage].name;
  return name.empty() ? "an inner tensor" : name;
}

}  // namespace fusescope
