#include "model/text.h"

namespace fusescope {

std::string formattedFrom(std::string_view format, std::format_args arguments) {
  return std::vformat(format, arguments);
}

}  // namespace fusescope
