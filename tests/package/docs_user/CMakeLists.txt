cmake_minimum_required(VERSION 3.25)
project(docs_user LANGUAGES CXX)

find_package(weft REQUIRED)
file(WRITE ${CMAKE_BINARY_DIR}/examples.cpp "#include \"surroundings.hpp\"\n#include \"examples.inc\"\n")
add_library(examples OBJECT ${CMAKE_BINARY_DIR}/examples.cpp)
target_include_directories(examples PRIVATE .)
weft_add_protos(examples greeter.proto ROOT ${EXAMPLES}/greeter)
