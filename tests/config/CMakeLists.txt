weft_unit_tests(config app_settings_test.cpp command_line_test.cpp reloadable_test.cpp settings_file_test.cpp)
target_compile_definitions(config_tests PRIVATE WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# These tests are quick to run and slow to compile.
target_compile_options(config_tests PRIVATE -O0)
