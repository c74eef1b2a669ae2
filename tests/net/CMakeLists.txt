weft_unit_tests(net headers_test.cpp memory_test.cpp pool_test.cpp tcp_test.cpp)
