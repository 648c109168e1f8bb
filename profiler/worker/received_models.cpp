#include "profiler/worker/received_models.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "backends/sealed_file.h"
#include "model/content_hash.h"
#include "model/paths.h"
#include "model/system/files.h"
#include "profiler/remote/parcel.h"

namespace fusescope {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t usualLimitOfPieces = std::int64_t{4} << 30;

/// Not the system's temporary folder, which is often memory itself.
fs::path folderForModels() {
  const fs::path folder = cacheFolder() / "received";
  std::error_code ignored;  // writing there says what is wrong
  fs::create_directories(folder, ignored);
  TemporaryFolder::removeAbandoned(folder);
  return folder;
}

fs::path fileOfPiece(const std::string& hash) { return cacheFolder() / "weights" / fs::path(hash).filename(); }

}  // namespace

void ReceivedModels::receive(std::vector<protocol::Task>& tasks) {
  constexpr std::size_t fewestKept = 2;  // an original and its export take turns
  for (protocol::Task& task : tasks) {
    if (task.parcel.empty()) continue;
    std::list<Unpacked> taken;
    if (const auto kept = std::ranges::find(m_unpacked, task.parcel, &Unpacked::parcel); kept != m_unpacked.end()) {
      taken.splice(taken.begin(), m_unpacked, kept);
    } else {
      while (m_unpacked.size() >= std::max(fewestKept, tasks.size())) m_unpacked.pop_back();
      unpack(task.parcel, taken.emplace_back(folderForModels()));
    }
    task.file = taken.front().model;
    m_unpacked.splice(m_unpacked.begin(), taken);
  }
}

void ReceivedModels::unpack(const std::string& parcel, Unpacked& unpacked) const {
  constexpr std::size_t piecesAtOnce = 64;
  const remote::PackingList list = remote::PackingList::from(piecesFor({&parcel, 1}).front());
  for (const auto& [name, hashes] : list.files) {
    const fs::path place = fs::path(name).lexically_normal();
    if (!staysInItsFolder(place)) throw badInput("the file '{}' lies outside the model's folder", name);
    makeFolder((unpacked.folder / place).parent_path());
    AtomicFile file(unpacked.folder / place);
    for (const auto some : std::views::chunk(hashes, piecesAtOnce)) {
      const auto done = static_cast<std::size_t>(some.begin() - hashes.begin());
      m_channel.send(Progress{"Sending the model", done, hashes.size()});
      for (const std::string& piece : piecesFor(some)) file.write(piece);
    }
    file.commit();
  }
  unpacked.parcel = parcel;
  unpacked.model = unpacked.folder / list.files.front().name;
}

std::vector<std::string> ReceivedModels::piecesFor(std::span<const std::string> hashes) const {
  std::map<std::string, std::string> pieces;
  protocol::Wanted wanted;
  for (const std::string& hash : hashes) {
    if (pieces.contains(hash)) continue;
    pieces[hash] = readSealed(fileOfPiece(hash)).value_or("");
    if (pieces[hash].empty()) wanted.pieces.push_back(hash);
  }
  if (!wanted.pieces.empty()) m_channel.send(wanted);
  for (const std::string& hash : wanted.pieces) pieces[hash] = m_channel.receivePiece();
  for (const std::string& hash : wanted.pieces) {
    if (contentHash(pieces[hash]) != hash) throw badInput("the model changed while it was sent; open it again");
    writeSealed(fileOfPiece(hash), pieces[hash], usualLimitOfPieces);
  }
  return hashes | std::views::transform([&](const std::string& hash) { return pieces[hash]; }) |
         std::ranges::to<std::vector>();
}

}  // namespace fusescope
