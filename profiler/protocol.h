#pragma once

#include <cstdint>
#include <exception>
#include <variant>
#include <vector>

#include "profiler/job.h"
#include "profiler/profile.h"
#include "profiler/remote/hosts.h"

// The messages of profiler/protocol.proto as plain structs, and the streams that carry them.

namespace fusescope::protocol {

/// Starts the worker's first line, and version() ends it. This much stays the same in every release.
constexpr std::string_view greeting = "fusescope-worker ";
/// The same for programs that understand each other: "0.1.0 (3-1a2b3c)".
const std::string& version();

enum class Action : std::uint8_t {
  Profile,
  Run,
  Race,
  RunOnOnnxRuntime,
  ListCode,
  ListDevices,
  ProfileWithOutputs,
  WriteLibrary,
  Describe
};

/// A Job without its Plan, which the worker makes again.
struct Task {
  std::filesystem::path file;
  Recipe recipe;
  int threads = 0;
  std::string planDigest;  ///< by which the worker checks that it made the same one
  std::vector<Tensor> inputs;
  std::string parcel;  ///< the hash of the Parcel to ask for, if `file` is on another machine

  static Task of(const Job& job);
  /// Throws unless this is the Plan that the client has.
  void requirePlan(const Plan& plan) const;
};

struct Request {
  Action action = Action::Profile;
  std::vector<Task> tasks;
  Effort effort;
  std::vector<int> clusters;  ///< whose code is to be listed
  std::string libraryName;
  std::filesystem::path libraryFolder;
};

struct Result {
  /// One for each task. A Plan comes only with one that a run settled, and has only its clusters and its bytes.
  std::vector<Profile> profiles;
  std::vector<Tensor> outputs;
  bool unavailable = false;  ///< the back end is not installed
  DeviceList devices;
  std::vector<std::vector<Listing>> listings;  ///< for each of the Request's clusters
  std::optional<Host> host;
};

/// The client answers with each of these pieces, in order.
struct Wanted {
  std::vector<std::string> pieces;
};

using Reply = std::variant<Progress, Error, Result, Wanted>;

/// Tells apart plans whose clusters differ.
std::string digestOf(const Plan& plan);

/// The other side has gone, or sent something that is no message.
struct Disconnected : std::exception {};

/// One side of the conversation, over file descriptors that it does not own.
class Channel {
 public:
  Channel(int input, int output) : m_input(input), m_output(output) {}

  void send(const Request& request) const;
  void send(const Reply& reply) const;
  void sendGreeting() const;
  void sendPiece(std::string_view bytes) const;
  /// For what comes ahead of the messages.
  [[nodiscard]] std::string receiveLine() const;
  [[nodiscard]] std::string receivePiece() const;
  [[nodiscard]] Request receiveRequest() const;
  [[nodiscard]] Reply receiveReply() const;

 private:
  int m_input;
  int m_output;
};

}  // namespace fusescope::protocol
