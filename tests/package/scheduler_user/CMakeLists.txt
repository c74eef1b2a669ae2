cmake_minimum_required(VERSION 3.25)
project(scheduler_user LANGUAGES CXX)

find_package(weft REQUIRED COMPONENTS scheduler)
add_executable(squares ${EXAMPLES}/squares.cpp)
target_link_libraries(squares PRIVATE weft::scheduler)
