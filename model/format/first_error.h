#pragma once

#include <google/protobuf/io/tokenizer.h>

#include <string>

#include "model/text.h"

namespace fusescope::format {

/// Keeps what a parser of Protobuf's text format first finds wrong: "line 3: ...".
class FirstError : public google::protobuf::io::ErrorCollector {
 public:
  void RecordError(int line, google::protobuf::io::ColumnNumber /*column*/, absl::string_view text) override {
    if (message.empty()) message = formatted("line {}: {}", line + 1, std::string_view(text));
  }

  std::string message;
};

}  // namespace fusescope::format
