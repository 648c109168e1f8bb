#include "profiler/worker/judged_files.h"

#include <algorithm>

namespace fusescope {

JudgedFiles::Loaded::Loaded(FileStamp source, Running running)
    : source(std::move(source)),
      running(std::move(running)),
      session(this->source.file,
              {.optimize = this->running.backend == "onnxruntime", .spins = false, .running = this->running}) {}

protocol::Result JudgedFiles::run(const protocol::Task& task) {
  if (!OnnxRuntimeSession::isAvailable()) return {.unavailable = true};

  const FileStamp source = FileStamp::of(task.file);
  const auto kept = std::ranges::find_if(
      m_loaded, [&](const Loaded& each) { return each.source == source && each.running == task.recipe.running; });
  if (kept != m_loaded.end()) {
    m_loaded.splice(m_loaded.begin(), m_loaded, kept);
  } else {
    if (m_loaded.size() > 1) m_loaded.pop_back();
    m_loaded.emplace_front(source, task.recipe.running);
  }
  OnnxRuntimeSession& session = m_loaded.front().session;
  session.bind(task.inputs);
  session.run();
  return {.outputs = session.outputs()};
}

}  // namespace fusescope
