# Language level, warnings and the tools that keep builds quick.

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Designated initializers that leave out defaulted members are the house style.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${FUSESCOPE_WERROR}>:-Werror>)

# A remote worker must make the same Plans as its client, so ARM's arithmetic is held to that of x86-64.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_compile_options(-ffp-contract=off -fsigned-char)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # Clones share their objects, precompiled headers included. Not with Clang, whose headers name their own clone.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    set(shared_by_clones base_dir=${PROJECT_SOURCE_DIR} hash_dir=false)
  endif()
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE} ${shared_by_clones} depend_mode=true
      sloppiness=pch_defines,time_macros,include_file_mtime,include_file_ctime)
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# A program loads only the libraries that it calls, and keeps its static LLVM to itself: graphics drivers bring their own.
add_link_options(LINKER:--as-needed LINKER:--exclude-libs,ALL)
