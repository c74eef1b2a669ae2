find_package(benchmark REQUIRED)

add_executable(floor_server peers/floor.cpp)
target_compile_features(floor_server PRIVATE cxx_std_20)
weft_strict_warnings(floor_server)

add_executable(scheduler_benchmarks scheduler/benchmarks.cpp)
target_link_libraries(scheduler_benchmarks PRIVATE weft::scheduler benchmark::benchmark)
weft_strict_warnings(scheduler_benchmarks)

add_executable(scheduler_workloads scheduler/workloads.cpp)
target_link_libraries(scheduler_workloads PRIVATE weft::scheduler)
weft_strict_warnings(scheduler_workloads)
