cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "An HTTP server for C++20 on a Go-style scheduler")

option(WEFT_BUILD_TESTS "Build the tests" OFF)
option(WEFT_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

include(cmake/targets.cmake)
include(cmake/llhttp.cmake)

foreach(folder IN ITEMS scheduler metrics net config server)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

if(WEFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
