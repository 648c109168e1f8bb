fusescope_test(model fusescope::model)
