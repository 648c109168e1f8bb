#include "model/format/text_formats.h"

#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>
#include <onnx/defs/parser.h>

#include <algorithm>

#include "model/error.h"
#include "model/format/first_error.h"
#include "model/format/limits.h"
#include "model/text_file.h"

namespace fusescope::format {
namespace {

constexpr std::string_view blanksInText = " \t\r\n";
constexpr std::size_t longestComplaint = 300;

std::string_view pastBlanksAndComments(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(blanksInText), text.size()));
    if (!text.starts_with('#')) return text;
    text.remove_prefix(std::min(text.find('\n'), text.size()));
  }
}

std::string_view firstWord(std::string_view text) {
  return text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"));
}

bool isFieldOfModel(std::string_view word) {
  const auto* fields = onnx::ModelProto::descriptor();
  return fields->FindFieldByName(word) != nullptr || fields->FindFieldByCamelcaseName(word) != nullptr;
}

/// ONNX's parser recurses without a limit of its own.
void requireShallow(std::string_view text) {
  constexpr int deepestBracket = (2 * deepestBody) + 16;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '#') at = std::min(text.find('\n', at), text.size());
    if (letter == '"') {
      for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
    }
    if (std::string_view("{([").contains(letter)) ++depth;
    if (std::string_view("})]").contains(letter)) depth = std::max(depth - 1, 0);
    if (depth > deepestBracket) throw badInput("its bodies nest more than {} deep", deepestBody);
  }
}

/// A parser quotes the line at fault, which may hold a whole weight.
std::string complaint(std::string_view message) {
  std::string line(message.substr(0, longestComplaint));
  std::ranges::replace_if(line, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
  return message.size() > longestComplaint ? line + "…" : line;
}

void parseOnnxSyntax(const std::string& text, onnx::ModelProto& model) {
  requireShallow(text);
  std::string message;
  try {
    const auto status = onnx::OnnxParser::Parse(model, text.c_str());
    if (status.IsOK()) return;
    message = status.ErrorMessage();
  } catch (const std::logic_error&) {  // from std::stoll and its like
    message = "a number is malformed or out of range";
  }
  throw badInput("not ONNX's text syntax: {}", complaint(message));
}

void parseProtobufText(std::string_view text, onnx::ModelProto& model) {
  FirstError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit((3 * deepestBody) + 10);
  if (!parser.ParseFromString(text, &model)) throw badInput("not Protobuf's text format: {}", complaint(error.message));
}

void parseJson(std::string_view text, onnx::ModelProto& model) {
  const auto status = google::protobuf::json::JsonStringToMessage(text, &model);
  if (!status.ok()) throw badInput("not ONNX as JSON: {}", complaint(status.message()));
}

}  // namespace

std::optional<TextFormat> textFormatOf(std::string_view bytes) {
  const std::string head = startOfText(bytes);
  const std::string_view text = pastBlanksAndComments(head);
  if (text.empty()) return std::nullopt;
  const std::string_view inside = pastBlanksAndComments(text.substr(1));
  if (text[0] == '<' && isFieldOfModel(firstWord(inside))) return TextFormat::OnnxSyntax;
  if (text[0] == '{' && inside.starts_with('"') && isFieldOfModel(firstWord(inside.substr(1)))) return TextFormat::Json;

  const std::string_view word = firstWord(text);
  const std::string_view next = pastBlanksAndComments(text.substr(word.size()));
  if (isFieldOfModel(word) && (next.starts_with(':') || next.starts_with('{'))) return TextFormat::Protobuf;
  // A graph without the model's header.
  const std::string_view start = text.substr(0, 4096);
  if (!word.empty() && start.contains("=>") && start.find('(') < start.find('\n')) return TextFormat::OnnxSyntax;
  return std::nullopt;
}

void parseText(std::string_view bytes, TextFormat format, onnx::ModelProto& model) {
  if (!std::in_range<int>(bytes.size())) throw badInput("a model as text is at most 2 GB");
  const std::string text = decodedText(bytes);
  switch (format) {
    case TextFormat::OnnxSyntax: parseOnnxSyntax(text, model); break;
    case TextFormat::Protobuf: parseProtobufText(text, model); break;
    case TextFormat::Json: parseJson(text, model); break;
  }
}

}  // namespace fusescope::format
