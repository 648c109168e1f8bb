#include "model/format/text_blocks.h"

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/text_format.h>

#include <array>
#include <cctype>

#include "model/error.h"
#include "model/format/first_error.h"

namespace fusescope::format {
namespace {

namespace pb = google::protobuf;

/// In lower case outside quotes.
std::string foldedText(std::string_view text) {
  std::string folded(text);
  for (char quote = 0; char& letter : folded) {
    if (letter == '\n' || letter == quote) {
      quote = 0;
    } else if (quote == 0) {
      if (letter == '"' || letter == '\'') quote = letter;
      letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
  }
  return folded;
}

/// The first message is the whole file.
pb::FileDescriptorProto schemaOfBlocks(const std::string& block, std::span<const BlockField> fields) {
  using Field = pb::FieldDescriptorProto;
  constexpr std::array types{Field::TYPE_BOOL, Field::TYPE_INT32, Field::TYPE_DOUBLE, Field::TYPE_ENUM,
                             Field::TYPE_BYTES};
  const auto addField = [](pb::DescriptorProto& message, const std::string& name, Field::Type type) -> Field& {
    Field& field = *message.add_field();
    field.set_name(name);
    field.set_number(message.field_size());
    field.set_type(type);
    return field;
  };
  pb::FileDescriptorProto schema;
  schema.set_name(block);
  pb::DescriptorProto& file = *schema.add_message_type();
  file.set_name("file");
  Field& blocks = addField(file, block, Field::TYPE_MESSAGE);
  blocks.set_label(Field::LABEL_REPEATED);
  blocks.set_type_name("." + block);
  pb::DescriptorProto& message = *schema.add_message_type();
  message.set_name(block);
  for (const BlockField& each : fields) {
    Field& field = addField(message, each.name, types[std::to_underlying(each.type)]);
    if (each.type != BlockField::Type::Word) continue;
    pb::EnumDescriptorProto& words = *message.add_enum_type();
    words.set_name(each.name + "_word");
    field.set_type_name(words.name());
    for (const std::string& word : each.words) {
      pb::EnumValueDescriptorProto& value = *words.add_value();
      value.set_name(word);
      value.set_number(words.value_size());
    }
  }
  return schema;
}

TextBlock::Entry entryOf(const pb::Message& message, const pb::FieldDescriptor* field, int line) {
  const pb::Reflection& values = *message.GetReflection();
  switch (field->type()) {
    case pb::FieldDescriptor::TYPE_BOOL: return {line, values.GetBool(message, field) ? 1.0 : 0.0};
    case pb::FieldDescriptor::TYPE_INT32: return {line, static_cast<double>(values.GetInt32(message, field))};
    case pb::FieldDescriptor::TYPE_DOUBLE: return {line, values.GetDouble(message, field)};
    case pb::FieldDescriptor::TYPE_ENUM: return {line, 0, std::string(values.GetEnum(message, field)->name())};
    default: return {line, 0, values.GetString(message, field)};
  }
}

}  // namespace

std::vector<TextBlock> parseTextBlocks(std::string_view text, const std::string& block,
                                       std::span<const BlockField> fields) {
  pb::DescriptorPool pool;
  const pb::FileDescriptor* schema = pool.BuildFile(schemaOfBlocks(block, fields));
  if (!schema) throw internalError("the fields of '{}' are not valid", block);
  pb::DynamicMessageFactory factory;
  const std::unique_ptr<pb::Message> file(factory.GetPrototype(schema->message_type(0))->New());

  FirstError error;
  pb::TextFormat::ParseInfoTree places;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&places);
  if (!parser.ParseFromString(foldedText(text), file.get())) throw badInput("{}", error.message);

  const pb::FieldDescriptor* list = schema->message_type(0)->field(0);
  std::vector<TextBlock> blocks;
  for (int place = 0; place < file->GetReflection()->FieldSize(*file, list); ++place) {
    const pb::Message& message = file->GetReflection()->GetRepeatedMessage(*file, list, place);
    TextBlock& read = blocks.emplace_back(places.GetFieldLocation(list, place)->name.start.line + 1);
    std::vector<const pb::FieldDescriptor*> given;
    message.GetReflection()->ListFields(message, &given);
    for (const pb::FieldDescriptor* field : given) {
      const int line = places.GetTreeForNested(list, place)->GetFieldLocation(field)->name.start.line + 1;
      read.entries.emplace(field->name(), entryOf(message, field, line));
    }
  }
  return blocks;
}

}  // namespace fusescope::format
