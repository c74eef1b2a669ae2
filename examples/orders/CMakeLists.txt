cmake_minimum_required(VERSION 3.25)
project(orders LANGUAGES CXX)

if(NOT TARGET weft::server)
  find_package(weft REQUIRED)
endif()
find_package(PostgreSQL REQUIRED)

add_library(orders_routes STATIC routes.cpp)
target_link_libraries(orders_routes PUBLIC weft::server)

add_library(orders_protos STATIC)
weft_add_protos(orders_protos shop.proto)

add_executable(orders checkout.cpp main.cpp postgres.cpp postgres_store.cpp)
target_link_libraries(orders PRIVATE orders_protos orders_routes PostgreSQL::PostgreSQL)
set_target_properties(orders PROPERTIES UNITY_BUILD ON)

add_executable(stock stock.cpp)
target_link_libraries(stock PRIVATE orders_protos)

find_package(GTest)
if(GTest_FOUND)
  enable_testing()
  add_executable(orders_test routes_test.cpp)
  target_link_libraries(orders_test PRIVATE orders_routes GTest::gtest_main)
  add_test(NAME examples/orders COMMAND orders_test)
endif()
