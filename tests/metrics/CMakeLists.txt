weft_unit_tests(metrics log_sink_test.cpp log_test.cpp registry_test.cpp)
