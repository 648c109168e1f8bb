fusescope_test(renderers fusescope::renderers)
