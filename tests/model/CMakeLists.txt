fusescope_test(model fusescope::model)

# ONNX's Python package carries its test vectors, and reads and writes files as a peer.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND ${Python3_EXECUTABLE} -c "import importlib.util as u; print(u.find_spec('onnx').submodule_search_locations[0])"
  OUTPUT_VARIABLE onnx_package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
file(CONFIGURE OUTPUT paths.h CONTENT [[
#pragma once
constexpr auto onnxTestData = R"(@onnx_package@/backend/test/data)";
constexpr auto pythonProgram = R"(@Python3_EXECUTABLE@)";
constexpr auto sourceFolder = R"(@PROJECT_SOURCE_DIR@)";
]] @ONLY)
