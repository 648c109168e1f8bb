fusescope_library(test_support)
target_link_libraries(fusescope_test_support PUBLIC fusescope::model Qt6::Test)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # a program may have its own
