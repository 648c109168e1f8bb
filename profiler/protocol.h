#pragma once

#include <cstdint>
#include <exception>
#include <variant>
#include <vector>

#include "profiler/job.h"
#include "profiler/profile.h"

// The messages of profiler/protocol.proto as plain structs, and the streams that carry them.

namespace fusescope::protocol {

enum class Action : std::uint8_t {
  Profile,
  Run,
  Race,
  RunOnOnnxRuntime,
  ListCode,
  ListDevices,
  ProfileWithOutputs,
  WriteLibrary
};

/// A Job without its Plan, which the worker makes again.
struct Task {
  std::filesystem::path file;
  Recipe recipe;
  int threads = 0;
  std::string planDigest;  ///< by which the worker checks that it made the same one
  std::vector<Tensor> inputs;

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
};

using Reply = std::variant<Progress, Error, Result>;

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
  [[nodiscard]] Request receiveRequest() const;
  [[nodiscard]] Reply receiveReply() const;

 private:
  int m_input;
  int m_output;
};

}  // namespace fusescope::protocol
