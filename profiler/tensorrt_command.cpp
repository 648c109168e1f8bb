#include "profiler/tensorrt_command.h"

#include <algorithm>

#include "profiler/dimensions.h"
#include "profiler/shell.h"

namespace fusescope {
namespace {

/// "ids:1x128,'mask:0':1x128"
std::string trtexecShapes(const InputShapes& shapes) {
  return joined(shapes, ",", [](const auto& input) {
    const auto& [name, extents] = input;
    return formatted("{}:{}", name.contains(':') ? "'" + name + "'" : name,
                     joined(extents, "x", [](std::int64_t size) { return std::to_string(size); }));
  });
}

}  // namespace

std::string tensorRtCommand(const std::filesystem::path& file, const Model& exported, std::span<const InputShapes> seen,
                            const Shaping& shaping) {
  std::vector<std::string> words{"trtexec", "--onnx=" + file.string(), "--stronglyTyped",
                                 "--saveEngine=" + std::filesystem::path(file).replace_extension(".engine").string()};
  const std::vector<OpenDimension> dimensions = openDimensionsOf(exported, shaping);
  InputShapes open;
  for (const OpenDimension& dimension : dimensions) {
    for (const auto& [input, axis] : dimension.axes) open[input] = seen[0].at(input);
  }
  InputShapes least = open;
  InputShapes most = open;
  for (const OpenDimension& dimension : dimensions) {
    for (const auto& [input, axis] : dimension.axes) {
      for (const InputShapes& shapes : seen) {
        least[input].at(axis) = std::min(least[input].at(axis), shapes.at(input).at(axis));
        most[input].at(axis) = std::max(most[input].at(axis), shapes.at(input).at(axis));
      }
      if (dimension.range.most == SizeRange::unbounded) continue;
      least[input].at(axis) = std::max<std::int64_t>(dimension.range.least, 1);
      most[input].at(axis) = dimension.range.most;
    }
  }
  if (!open.empty()) {
    words.insert(words.end(), {"--minShapes=" + trtexecShapes(least), "--optShapes=" + trtexecShapes(open),
                               "--maxShapes=" + trtexecShapes(most)});
  }
  return joined(words, " ", forShell);
}

}  // namespace fusescope
