#include "profiler/runs/machine.h"

#include "model/content_hash.h"
#include "model/system/host.h"
#include "model/text.h"

namespace fusescope {
namespace {

Machine surveyHost() {
  const HostFacts host = hostFacts();
  // Containers made from one image share an installation, so that does not do alone.
  return {
      .id = contentHash(formatted("fusescope {} {} {}", host.installation, host.name, host.processor)).substr(0, 16),
      .name = host.name,
      .processor = host.processor,
      .system = formatted("{} {} {}", host.system, host.release, host.architecture),
      .program = "Fusescope " FUSESCOPE_VERSION,
      .cores = host.cores,
      .memoryBytes = host.memoryBytes};
}

}  // namespace

const Machine& Machine::host() {
  static const Machine machine = surveyHost();
  return machine;
}

std::string Machine::label() const {
  return name.empty() ? "an unknown machine" : formatted("{} ({})", name, processor);
}

}  // namespace fusescope
