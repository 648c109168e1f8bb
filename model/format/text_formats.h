#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace onnx {
class ModelProto;
}

namespace fusescope::format {

/// The forms besides the binary one that `onnx.save` writes.
enum class TextFormat : std::uint8_t { OnnxSyntax, Protobuf, Json };

/// By how the text starts, whatever the file is called. Absent if it starts as none of them does.
std::optional<TextFormat> textFormatOf(std::string_view bytes);

/// Throws, with the line, if the text is malformed.
void parseText(std::string_view bytes, TextFormat format, onnx::ModelProto& model);

}  // namespace fusescope::format
