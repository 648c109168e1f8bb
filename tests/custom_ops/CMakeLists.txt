# A library of one operator, as users give ONNX Runtime with --custom-ops. It lies beside the test programs.
add_library(test_custom_ops MODULE triple.cpp)
target_include_directories(test_custom_ops SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
set_target_properties(test_custom_ops PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
