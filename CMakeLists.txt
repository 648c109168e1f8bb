cmake_minimum_required(VERSION 3.28)
project(Fusescope VERSION 0.1.0 LANGUAGES C CXX)

option(FUSESCOPE_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)

# Each folder depends only on those before it.
set(FUSESCOPE_FOLDERS model optimizer backends profiler renderers resources ui app)
foreach(folder ${FUSESCOPE_FOLDERS})
  add_subdirectory(${folder})
endforeach()
add_subdirectory(packaging)

enable_testing()
add_subdirectory(tests)
