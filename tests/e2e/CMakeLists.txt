add_executable(fixture_app fixture_app.cpp)
target_link_libraries(fixture_app PRIVATE weft::server)
target_compile_options(fixture_app PRIVATE -O1)
weft_strict_warnings(fixture_app)

add_executable(faulty_app faulty_app.cpp)
target_link_libraries(faulty_app PRIVATE weft::server)
target_compile_options(faulty_app PRIVATE -O1)
foreach(call IN ITEMS accept4 mmap pread pthread_create sendfile sendmsg syscall)
  target_link_options(faulty_app PRIVATE LINKER:--wrap=${call})
endforeach()
weft_strict_warnings(faulty_app)

weft_python_tests(e2e)
