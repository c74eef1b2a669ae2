add_executable(fixture_app fixture_app.cpp)
target_link_libraries(fixture_app PRIVATE weft::server)
target_compile_options(fixture_app PRIVATE -O1)
weft_strict_warnings(fixture_app)

weft_python_tests(e2e)
