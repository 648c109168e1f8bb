#pragma once

#include <filesystem>
#include <list>
#include <span>
#include <string>

#include "model/system/temporary_folder.h"
#include "profiler/protocol.h"

namespace fusescope {

/// The models of a client on another machine. Their pieces are kept in the cache folder, so each is sent only once.
class ReceivedModels {
 public:
  explicit ReceivedModels(protocol::Channel channel) : m_channel(channel) {}

  /// Gives each task that has a parcel a file on this machine.
  void receive(std::vector<protocol::Task>& tasks);

 private:
  struct Unpacked {
    explicit Unpacked(const std::filesystem::path& parent) : folder(parent) {}

    TemporaryFolder folder;
    std::string parcel;
    std::filesystem::path model;
  };

  void unpack(const std::string& parcel, Unpacked& unpacked) const;
  /// From the cache, or else from the client.
  [[nodiscard]] std::vector<std::string> piecesFor(std::span<const std::string> hashes) const;

  protocol::Channel m_channel;
  std::list<Unpacked> m_unpacked;  ///< the latest first
};

}  // namespace fusescope
