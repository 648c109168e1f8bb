#pragma once

#include <QStringList>
#include <mutex>

#include "backends/vulkan/vulkan_backend.h"
#include "model/text.h"
#include "tests/backends/running.h"

namespace fusescope::test {

using vulkan::toTheMinimum;

/// All that the device has, and the code that a GPU gets.
inline void asAGpu(vulkan::Capabilities& device) { device.isSoftware = false; }

inline Recipe onVulkan(NodeChoices pins = {}) {
  return {.running = {.backend = "vulkan", .pins = std::move(pins), .noFallback = true}};
}

/// A Vulkan back end under the validation layers, on the best device. Lavapipe is always there.
class VulkanBench {
 public:
  struct Run {
    PlanPtr plan;
    std::unique_ptr<Executable> executable;
    std::vector<Tensor> outputs;
    std::vector<double> milliseconds;

    /// "Conv + Relu | Softmax on cpu"
    [[nodiscard]] QString clusters() const {
      return QString::fromStdString(joined(plan->clusters, " | ", [&](const Cluster& cluster) {
        const std::string where = executable->backendOf(&cluster - plan->clusters.data());
        return cluster.summary + (where == "vulkan" ? "" : " on " + where);
      }));
    }

    [[nodiscard]] std::string property(const std::string& name) const {
      return std::map(std::from_range, executable->deviceUse().device.properties).at(name);
    }

    [[nodiscard]] QString code() const {
      std::string text;
      for (std::size_t cluster = 0; cluster < plan->clusters.size(); ++cluster)
        text += joined(executable->listingsOf(cluster), "", [](const Listing& listing) { return listing.text; });
      return QString::fromStdString(text);
    }
  };

  explicit VulkanBench(VulkanSettings settings = {}) {
    settings.onValidation = [this](std::string_view message) {
      const std::scoped_lock lock(m_mutex);
      m_messages << QString::fromUtf8(message);
    };
    m_backend = makeVulkanBackend(std::move(settings), *m_cpu);
  }

  Backend& backend() { return *m_backend; }
  /// What the layers have said since the last call.
  QString takeMessages() { return std::exchange(m_messages, {}).join("\n"); }

  /// The plain recording and then the timed one, so that neither can depend on fresh memory.
  Run run(const Model& model, std::span<const Tensor> inputs, const Recipe& recipe = onVulkan()) {
    Run result{.executable = m_backend->compile(makePlan(model, recipe, avx2), {})};
    result.executable->bind(inputs);
    result.plan = result.executable->settle();
    result.executable->run();
    result.milliseconds.resize(result.plan->clusters.size());
    result.executable->runTimed(result.milliseconds);
    result.outputs = result.executable->outputs();
    return result;
  }

 private:
  std::mutex m_mutex;
  QStringList m_messages;
  std::unique_ptr<Backend> m_cpu = makeCpuBackend({});
  std::unique_ptr<Backend> m_backend;
};

}  // namespace fusescope::test
