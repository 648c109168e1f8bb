fusescope_test(backends fusescope::backends)
