weft_unit_tests(server gateway_test.cpp handler_test.cpp hooks_test.cpp json_test.cpp multipart_test.cpp
                protection_test.cpp router_test.cpp)
