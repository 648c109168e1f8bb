fusescope_test(backends fusescope::backends)
add_dependencies(test_backends test_custom_ops)
