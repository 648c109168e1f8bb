fusescope_test(app fusescope::model)
add_dependencies(test_app fusescope)
