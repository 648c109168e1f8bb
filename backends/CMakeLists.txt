find_package(LLVM CONFIG REQUIRED)
find_package(dnnl CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
# Only the header: the library is loaded at run time, if it is there.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime/core/session/onnxruntime_c_api.h REQUIRED)
# Of Vulkan too. shaderc needs no loader.
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_raii.hpp REQUIRED)
find_library(SHADERC_LIBRARY NAMES shaderc shaderc_shared REQUIRED)

# Static, because Mesa's drivers load an LLVM of their own, and two shared ones crash.
llvm_map_components_to_libnames(llvm_libraries core bitwriter executionengine instcombine passes runtimedyld scalaropts
                                x86codegen x86desc x86info aarch64codegen aarch64desc aarch64info)

fusescope_library(backends <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>)
target_include_directories(fusescope_backends SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${ONNXRUNTIME_INCLUDE_DIR})
target_link_libraries(fusescope_backends PUBLIC fusescope::optimizer
                      PRIVATE ${llvm_libraries} DNNL::dnnl OpenMP::OpenMP_CXX ${SHADERC_LIBRARY} ${CMAKE_DL_LIBS})

# What every compiled library starts from.
set(shipped cpu/shipping/files)
file(READ ${shipped}/fsmodel.h.in shippedHeader)
file(READ ${shipped}/runtime.c shippedRuntime)
file(READ ${shipped}/example.c shippedExample)
file(READ ${shipped}/config.cmake.in shippedPackage)
file(GLOB shippedFiles ${shipped}/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shippedFiles})
configure_file(cpu/shipping/templates.h.in cpu/shipping/templates.h @ONLY)

# ./dev installs the validation layers in this prefix, and Lavapipe beside it.
cmake_path(GET VULKAN_INCLUDE_DIR PARENT_PATH prefix)
set_source_files_properties(vulkan/driver/drivers.cpp PROPERTIES COMPILE_DEFINITIONS FUSESCOPE_PREFIX="${prefix}")
