# How a folder becomes a target.

set(FUSESCOPE_STANDARD_HEADERS <algorithm> <filesystem> <format> <functional> <map> <memory> <numeric> <optional> <ranges>
    <span> <stop_token> <string> <unordered_map> <variant> <vector>)

# Every source and header under the current folder.
function(fusescope_sources result)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# fusescope_library(model [HEADERS...]) builds the current folder as fusescope::model, with HEADERS precompiled.
function(fusescope_library name)
  fusescope_sources(sources)
  add_library(fusescope_${name} STATIC ${sources})
  add_library(fusescope::${name} ALIAS fusescope_${name})
  target_include_directories(fusescope_${name} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  target_precompile_headers(fusescope_${name} PRIVATE ${FUSESCOPE_STANDARD_HEADERS} ${ARGN})
endfunction()
