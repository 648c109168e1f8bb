#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

namespace fusescope {

/// A program in the same folder as the one that is running.
std::filesystem::path programBesideThis(const std::string& name);

/// A child process whose standard input and output are one socket. It is killed when this is destroyed.
class Process {
 public:
  /// Throws if the program cannot be started.
  explicit Process(const std::filesystem::path& program) : Process({program.string()}, false) {}
  /// The first word is the program, which is looked for on the path. No shell sees them.
  Process(std::vector<std::string> words, bool sendsErrorsToo);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] int id() const { return m_id; }
  [[nodiscard]] int socket() const { return m_socket; }
  [[nodiscard]] bool hasEnded() const;
  /// Waits for it to end.
  [[nodiscard]] bool succeeds() const;
  /// May be called from any thread, until finish() is.
  void kill() const;
  /// Kills it if need be, and says how it ended: "crashed (Segmentation fault)".
  std::string finish();

 private:
  int m_id = 0;
  int m_socket = -1;
};

struct ProgramAnswer {
  bool succeeded = false;
  std::string output;  ///< and errors
};
/// Runs a program that reads no input to its end. Throws if it cannot be started.
ProgramAnswer runProgram(std::vector<std::string> words, const std::stop_token& stop);

}  // namespace fusescope
