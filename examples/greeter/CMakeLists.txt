cmake_minimum_required(VERSION 3.25)
project(greeter LANGUAGES CXX)

find_package(weft REQUIRED)
add_executable(greeter main.cpp)
weft_add_protos(greeter greeter.proto)
