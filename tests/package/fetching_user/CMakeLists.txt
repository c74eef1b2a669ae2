cmake_minimum_required(VERSION 3.25)
project(fetching_user LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG main)
FetchContent_MakeAvailable(weft)

add_executable(greeter ${EXAMPLES}/greeter/main.cpp)
weft_add_protos(greeter greeter.proto ROOT ${EXAMPLES}/greeter)
