cmake_minimum_required(VERSION 3.28)
project(Fusescope VERSION 0.1.0 LANGUAGES C CXX)

option(FUSESCOPE_WERROR "Treat compiler warnings as errors" OFF)
option(FUSESCOPE_WORKER_ONLY "Build only fusescope-worker, for a remote device; it needs no Qt" OFF)
option(BUILD_TESTING "Build the tests" ON)

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)

# Each folder depends only on those before it.
set(FUSESCOPE_FOLDERS model optimizer backends profiler)
if(NOT FUSESCOPE_WORKER_ONLY)
  list(APPEND FUSESCOPE_FOLDERS renderers resources ui app)
endif()
foreach(folder ${FUSESCOPE_FOLDERS})
  add_subdirectory(${folder})
endforeach()
add_subdirectory(packaging)

if(BUILD_TESTING AND NOT FUSESCOPE_WORKER_ONLY)
  enable_testing()
  add_subdirectory(tests)
endif()
