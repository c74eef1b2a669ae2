# A sanitized library links only into a sanitized program, which an outside project is not.
if(NOT WEFT_INSTALL OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

# Never built here. It gives clang-tidy and editors the examples' compile commands.
add_library(example_sources OBJECT EXCLUDE_FROM_ALL
            ${PROJECT_SOURCE_DIR}/examples/hello.cpp ${PROJECT_SOURCE_DIR}/examples/squares.cpp)
target_link_libraries(example_sources PRIVATE weft::server)

add_test(NAME InstalledPackage
  COMMAND /usr/bin/python3 -B -m pytest -v -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(InstalledPackage PROPERTIES LABELS package TIMEOUT 300 ENVIRONMENT
  "WEFT_BUILD_DIR=${PROJECT_BINARY_DIR};CMAKE=${CMAKE_COMMAND};CXX=${CMAKE_CXX_COMPILER}")
