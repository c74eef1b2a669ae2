# A sanitized library links only into a sanitized program, which an outside project is not.
if(NOT WEFT_INSTALL OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

# Never built here. It gives clang-tidy and editors the examples' compile commands.
add_library(example_sources OBJECT EXCLUDE_FROM_ALL
            ${PROJECT_SOURCE_DIR}/examples/hello.cpp ${PROJECT_SOURCE_DIR}/examples/squares.cpp)
target_sources(example_sources PRIVATE ${PROJECT_SOURCE_DIR}/examples/greeter/main.cpp)
weft_add_protos(example_sources greeter.proto ROOT ${PROJECT_SOURCE_DIR}/examples/greeter)

weft_python_tests(package)
