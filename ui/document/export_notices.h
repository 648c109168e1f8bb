#pragma once

#include "profiler/export.h"
#include "profiler/shipping/library.h"
#include "ui/document/notice.h"

namespace fusescope::ui {

// What the user is told of a model or a library that was written.

Notice noticeOfExport(const ExportResult& result, const std::filesystem::path& file);
Notice noticeOfLibrary(const BuiltLibrary& built, const std::filesystem::path& folder);

}  // namespace fusescope::ui
