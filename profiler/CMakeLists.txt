find_package(Protobuf CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_library(PNG_LIBRARY NAMES png16 png REQUIRED)
find_library(TURBOJPEG_LIBRARY turbojpeg REQUIRED)

fusescope_library(profiler)
target_link_libraries(fusescope_profiler PUBLIC fusescope::optimizer
                      PRIVATE protobuf::libprotobuf nlohmann_json::nlohmann_json ${PNG_LIBRARY} ${TURBOJPEG_LIBRARY})

set_source_files_properties(protocol.cpp runs/machine.cpp
                            PROPERTIES COMPILE_DEFINITIONS FUSESCOPE_VERSION="${PROJECT_VERSION}")

# Only the worker links the back ends, so LLVM and oneDNN stay out of every other process.
get_target_property(sources fusescope_profiler SOURCES)
list(FILTER sources EXCLUDE REGEX "/profiler/worker/[^/]*$")
set_target_properties(fusescope_profiler PROPERTIES SOURCES "${sources}")
protobuf_generate(TARGET fusescope_profiler PROTOS protocol.proto PROTOC_OUT_DIR ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB sources CONFIGURE_DEPENDS worker/*.cpp worker/*.h)
add_executable(fusescope-worker ${sources})
target_link_libraries(fusescope-worker PRIVATE fusescope::profiler fusescope::backends)
