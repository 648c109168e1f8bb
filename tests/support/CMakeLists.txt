fusescope_library(test_support)
target_link_libraries(fusescope_test_support PUBLIC fusescope::model Qt6::Test)
