fusescope_test(fuzz fusescope::fuzz_targets)
