cmake_minimum_required(VERSION 3.25)
project(chat LANGUAGES CXX)

find_package(weft REQUIRED)
add_executable(chat main.cpp)
weft_add_protos(chat chat.proto)
