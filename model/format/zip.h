#pragma once

#include <functional>
#include <string_view>

namespace fusescope::format {

using ZippedFileReader = std::function<void(std::string_view name, std::string_view bytes)>;

/// Hands `read` each file of a ZIP archive, stored or deflated. Errors name only the cause.
void readZip(std::string_view archive, const ZippedFileReader& read);

}  // namespace fusescope::format
