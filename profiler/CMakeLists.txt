fusescope_library(profiler)
target_link_libraries(fusescope_profiler PUBLIC fusescope::optimizer)
