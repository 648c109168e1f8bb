#pragma once

#include <filesystem>
#include <list>

#include "backends/onnxruntime/session.h"
#include "profiler/file_stamp.h"
#include "profiler/protocol.h"

namespace fusescope {

/// Runs files on ONNX Runtime, with its optimizer off unless it is the task's back end. The last two stay loaded, as an
/// original and its export take turns on every sample.
class JudgedFiles {
 public:
  protocol::Result run(const protocol::Task& task);
  void unload() { m_loaded.clear(); }

 private:
  struct Loaded {
    Loaded(FileStamp source, Running running);

    FileStamp source;
    Running running;
    OnnxRuntimeSession session;
  };
  std::list<Loaded> m_loaded;  ///< the latest first
};

}  // namespace fusescope
