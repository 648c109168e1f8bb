#include "profiler/remote/parcel.h"

#include <algorithm>
#include <array>
#include <random>

#include "model/content_hash.h"
#include "model/onnx_file.h"
#include "profiler/protocol.pb.h"

namespace fusescope::remote {
namespace {

/// The length of the first piece: where a hash of the last 64 bytes has its top 16 bits clear.
std::size_t firstCutIn(std::string_view bytes) {
  constexpr std::size_t shortest = 32 << 10;
  constexpr std::size_t longest = 1 << 20;
  static const auto noise = [] {
    std::array<std::uint64_t, 256> words{};
    std::ranges::generate(words, std::mt19937_64());  // NOLINT(*-seed*, cert-msc*): the same on every machine
    return words;
  }();
  const std::size_t end = std::min(bytes.size(), longest);
  std::uint64_t hash = 0;
  for (std::size_t at = shortest; at < end; ++at) {
    hash = (hash << 1U) + noise[static_cast<std::uint8_t>(bytes[at])];
    if (hash >> 48U == 0) return at + 1;
  }
  return end;
}

}  // namespace

PackingList PackingList::from(const std::string& bytes) {
  wire::PackingList message;
  if (!message.ParseFromString(bytes) || message.files().empty()) throw internalError("a model came with no files");
  PackingList list;
  for (const wire::PackingList::File& file : message.files())
    list.files.push_back({std::string(file.name()), {file.pieces().begin(), file.pieces().end()}});
  return list;
}

std::string PackingList::bytes() const {
  wire::PackingList message;
  for (const File& file : files) {
    wire::PackingList::File& encoded = *message.add_files();
    encoded.set_name(file.name);
    encoded.mutable_pieces()->Assign(file.pieces.begin(), file.pieces.end());
  }
  return message.SerializeAsString();
}

std::vector<std::string_view> piecesOf(std::string_view bytes) {
  std::vector<std::string_view> pieces;
  for (; !bytes.empty(); bytes.remove_prefix(pieces.back().size()))
    pieces.push_back(bytes.substr(0, firstCutIn(bytes)));
  return pieces;
}

Parcel::Parcel(const std::filesystem::path& model) {
  std::vector<std::filesystem::path> names{model.filename()};
  for (const std::filesystem::path& name : weightFilesOf(model)) {
    if (!std::ranges::contains(names, name)) names.push_back(name);
  }
  PackingList list;
  for (const std::filesystem::path& name : names) {
    const std::filesystem::path path = model.parent_path() / name;
    m_stamps.push_back(FileStamp::of(path));
    PackingList::File& file = list.files.emplace_back(name.string());
    for (const std::string_view piece : piecesOf(m_files.emplace_back(std::make_unique<MappedFile>(path))->text()))
      m_pieces[file.pieces.emplace_back(contentHash(piece))] = piece;
  }
  m_list = list.bytes();
  m_hash = contentHash(m_list);
}

bool Parcel::isCurrent() const {
  return std::ranges::all_of(m_stamps, [](const FileStamp& stamp) { return stamp == FileStamp::of(stamp.file); });
}

std::string_view Parcel::piece(const std::string& hash) const {
  if (hash == m_hash) return m_list;
  const auto found = m_pieces.find(hash);
  if (found == m_pieces.end()) return {};
  for (const auto& file : m_files) file->requireUnchanged();
  return found->second;
}

}  // namespace fusescope::remote
