find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cpp cli/*.h)
add_executable(fusescope main.cpp ${sources})
target_link_libraries(fusescope PRIVATE fusescope::profiler fusescope::renderers fusescope::resources CLI11::CLI11
                      nlohmann_json::nlohmann_json)
target_compile_definitions(fusescope PRIVATE FUSESCOPE_VERSION="${PROJECT_VERSION}")
# Parsing flags and printing tables is slow to optimize and gains nothing by it.
target_compile_options(fusescope PRIVATE -O0)
target_precompile_headers(fusescope PRIVATE ${FUSESCOPE_STANDARD_HEADERS} <nlohmann/json.hpp>)
add_dependencies(fusescope fusescope-worker)

add_executable(fusescope-gui gui_main.cpp)
target_link_libraries(fusescope-gui PRIVATE fusescope::ui)
target_compile_definitions(fusescope-gui PRIVATE FUSESCOPE_VERSION="${PROJECT_VERSION}")
add_dependencies(fusescope-gui fusescope-worker)
add_dependencies(fusescope fusescope-gui)
