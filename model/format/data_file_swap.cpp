#include "model/format/data_file_swap.h"

#include "model/error.h"

namespace fusescope::format {

namespace fs = std::filesystem;

void writeWithDataFile(const fs::path& data, const ModelWrite& write) {
  std::error_code error;
  // After a kill, the model may refer to one that has a number.
  fs::path passing = data;
  for (int number = 1; fs::exists(passing, error); ++number) passing = formatted("{}.{}", data.string(), number);
  try {
    write(passing, true);
  } catch (const Error&) {
    fs::remove(passing, error);
    throw;
  }
  if (passing == data) return;

  fs::remove(data, error);
  fs::create_hard_link(passing, data, error);
  write(data, /*withData=*/static_cast<bool>(error));  // some file systems have no links
  fs::remove(passing, error);
}

}  // namespace fusescope::format
