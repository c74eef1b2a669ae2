weft_unit_tests(metrics log_test.cpp registry_test.cpp)
