#include "tests/fuzz/targets/targets.h"

#include <array>
#include <fstream>
#include <ranges>

#include "model/system/files.h"
#include "model/system/temporary_folder.h"
#include "tests/support/models.h"

namespace fusescope::fuzz {
namespace {

std::string unescaped(std::string_view line) {
  std::string bytes;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool isEscape = line.substr(at).starts_with("\\x");
    bytes += isEscape ? static_cast<char>(std::stoi(std::string(line.substr(at + 2, 2)), nullptr, 16)) : line[at];
    if (isEscape) at += 3;
  }
  return bytes;
}

/// Each entry starts after a line `%% what it is`, and writes any byte as \xNN.
Inputs entriesIn(const std::string& name) {
  const std::string text = readFile(SOURCE_DIR "/tests/fuzz/inputs/" + name);
  Inputs entries;
  for (const auto part : std::views::split(std::string_view(text).substr(0, text.size() - 1), '\n')) {
    const std::string_view line(part);
    if (line.starts_with("%%")) {
      entries.emplace_back();
    } else {
      entries.back() += unescaped(line) + '\n';
    }
  }
  for (std::string& entry : entries) entry.pop_back();
  return entries;
}

}  // namespace

bool FuzzTarget::accepts(std::string_view input) const {
  try {
    read(input);
    return true;
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::Internal) throw;
    return false;
  }
}

Inputs FuzzTarget::seeds(int stride) const {
  Inputs all = entriesIn(formatted("{}.txt", name));
  all.append_range(madeSeeds(stride));
  return all;
}

Inputs FuzzTarget::finds() const {
  const std::string file = formatted("{}_finds.txt", name);
  return std::filesystem::exists(SOURCE_DIR "/tests/fuzz/inputs/" + file) ? entriesIn(file) : Inputs();
}

std::span<const FuzzTarget> fuzzTargets() {
  static const std::array all{modelTarget(), planTarget(), samplesTarget(), optionsTarget(), storedTarget()};
  return all;
}

std::filesystem::path scratchPath(std::string_view name) {
  static const TemporaryFolder folder;
  return folder / name;
}

std::filesystem::path scratchFile(std::string_view name, std::string_view bytes) {
  const std::filesystem::path file = scratchPath(name);
  std::filesystem::remove(file);  // a file that is replaced or cut waits for the disk
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

std::pair<std::string_view, std::string_view> splitHeading(std::string_view input) {
  const std::string_view heading = input.substr(0, input.find('\n'));
  return {heading, input.substr(std::min(heading.size() + 1, input.size()))};
}

const Model& subjectModel() {
  static const Model model = test::withSeededWeights(test::modelOf(R"(
    g (float[batch,3,8,8] x, float[4,3,3,3] w, float[144,5] m) => (float[batch,5] y) {
      [conv] c = Conv(x, w)  [relu] r = Relu(c)  [flat] f = Flatten(r)  [product] p = MatMul(f, m)
      [last] y = Softmax(p) })"));
  return model;
}

}  // namespace fusescope::fuzz
