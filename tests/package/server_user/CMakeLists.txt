cmake_minimum_required(VERSION 3.25)
project(server_user LANGUAGES CXX)

find_package(weft REQUIRED)
add_executable(hello ${EXAMPLES}/hello.cpp)
target_link_libraries(hello PRIVATE weft::server)
