#pragma once

#include <filesystem>
#include <list>

#include "backends/onnxruntime/session.h"
#include "profiler/protocol.h"

namespace fusescope {

/// A file as it was when it was read.
struct FileStamp {
  std::filesystem::path file;
  std::filesystem::file_time_type modified;
  std::uintmax_t size = 0;

  static FileStamp of(const std::filesystem::path& file);
  bool operator==(const FileStamp&) const = default;
};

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
