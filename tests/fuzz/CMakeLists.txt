# Every build compiles and replays the targets. The sanitize preset also links them with libFuzzer.
option(FUSESCOPE_FUZZERS "Build the fuzzer, which needs Clang" OFF)

add_subdirectory(targets)
add_subdirectory(replay)

add_library(fuzz_entry OBJECT entry.cpp)
target_link_libraries(fuzz_entry PUBLIC fusescope::fuzz_targets)

if(FUSESCOPE_FUZZERS)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_entry)
  # In the place of the usual options, which would hide libFuzzer's hooks from the sanitizers.
  set_target_properties(fuzz PROPERTIES LINK_OPTIONS "-fsanitize=fuzzer;-static-libsan;-fuse-ld=mold")
  # Edges are counted, but comparisons are not traced: that would slow the tests, which share these libraries.
  foreach(folder model optimizer profiler renderers)
    target_compile_options(fusescope_${folder} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  endforeach()
  # Instrumented code is slow to optimize, and the window's tests do not win that back.
  target_compile_options(fusescope_ui PRIVATE -O0)
endif()
