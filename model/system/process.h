#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace fusescope {

/// A program in the same folder as the one that is running.
std::filesystem::path programBesideThis(const std::string& name);

/// Puts another program in the place of this one. Throws if it cannot be started.
[[noreturn]] void becomeProgram(std::vector<std::string> words);

/// A child process whose standard input and output are one stream. It is killed when this is destroyed.
class Process {
 public:
  /// Where its standard error goes.
  enum class Errors : std::uint8_t {
    WithOurs,
    WithOutput,
    Kept,  ///< for errors(). It is then apart from the terminal altogether, and gets no Ctrl-C
  };

  /// The first word is the program, which is looked for on the path. No shell sees them. Throws if it cannot be
  /// started.
  Process(std::vector<std::string> words, Errors errors);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] int id() const { return m_id; }
  /// For model/system/streams.h.
  [[nodiscard]] int stream() const { return m_stream; }
  void closeInput() const;
  /// The end of what was kept.
  [[nodiscard]] std::string errors() const;

  [[nodiscard]] bool hasEnded() const;
  /// Waits for it to end. As a shell gives it: 128 and a signal's number, if one ended it.
  [[nodiscard]] int status() const;
  [[nodiscard]] std::optional<int> statusWithin(std::chrono::milliseconds patience) const;
  /// May be called from any thread. One that is already on its way out keeps the status that it had.
  void kill() const;

 private:
  int m_id = 0;
  int m_stream = -1;
  int m_errors = -1;
};

/// "crashed (Segmentation fault)", for a Process::status().
std::string describeEnding(int status);

struct ProgramAnswer {
  bool succeeded = false;
  std::string output;  ///< and errors
};
/// Runs a program that reads no input to its end. Throws if it cannot be started.
ProgramAnswer runProgram(std::vector<std::string> words, const std::stop_token& stop);

}  // namespace fusescope
