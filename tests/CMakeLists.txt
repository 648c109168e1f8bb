find_package(Qt6 REQUIRED COMPONENTS Test)

# fusescope_test(model LIBRARIES...) builds the current folder as one program, test_model, which runs every test
# class registered in it. `test_model IndexTest [FUNCTION...]` runs one.
function(fusescope_test name)
  fusescope_sources(sources)
  add_executable(test_${name} ${sources})
  set_target_properties(test_${name} PROPERTIES AUTOMOC ON)
  file(REMOVE ${CMAKE_CURRENT_BINARY_DIR}/test_${name}_autogen/timestamp)  # or moc would overlook a new file
  target_compile_options(test_${name} PRIVATE -O0)
  target_link_libraries(test_${name} PRIVATE fusescope_test_support ${ARGN})
  target_precompile_headers(test_${name} PRIVATE ${FUSESCOPE_STANDARD_HEADERS} <QTest>)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder ${folders})
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
