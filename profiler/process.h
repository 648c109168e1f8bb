#pragma once

#include <filesystem>
#include <string>

namespace fusescope {

/// A program in the same folder as the one that is running.
std::filesystem::path programBesideThis(const std::string& name);

/// A child process whose standard input and output are one socket. It is killed when this is destroyed.
class Process {
 public:
  /// Throws if the program cannot be started.
  explicit Process(const std::filesystem::path& program);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] int id() const { return m_id; }
  [[nodiscard]] int socket() const { return m_socket; }
  [[nodiscard]] bool hasEnded() const;
  /// May be called from any thread, until finish() is.
  void kill() const;
  /// Kills it if need be, and says how it ended: "crashed (Segmentation fault)".
  std::string finish();

 private:
  int m_id = 0;
  int m_socket = -1;
};

}  // namespace fusescope
