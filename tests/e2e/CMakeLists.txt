add_executable(fixture_app fixture_app.cpp)
target_link_libraries(fixture_app PRIVATE weft::server)
target_compile_options(fixture_app PRIVATE -O1)
weft_strict_warnings(fixture_app)

file(GLOB test_files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS test_files)
  cmake_path(GET file STEM name)
  add_test(NAME e2e/${name} COMMAND /usr/bin/python3 -B -m pytest -v -p no:cacheprovider ${file})
  set_tests_properties(e2e/${name} PROPERTIES LABELS e2e TIMEOUT 400
                       ENVIRONMENT WEFT_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
