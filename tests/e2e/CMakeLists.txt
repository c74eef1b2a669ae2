add_executable(fixture_app fixture_app.cpp)
target_link_libraries(fixture_app PRIVATE weft::server)
target_compile_options(fixture_app PRIVATE -O1)
weft_strict_warnings(fixture_app)

add_executable(faulty_app faulty_app.cpp)
target_link_libraries(faulty_app PRIVATE weft::server)
target_compile_options(faulty_app PRIVATE -O1)
foreach(call IN ITEMS accept4 madvise mmap pread pthread_create sendfile sendmsg syscall)
  target_link_options(faulty_app PRIVATE LINKER:--wrap=${call})
endforeach()
weft_strict_warnings(faulty_app)

foreach(program IN ITEMS ordinary_app large_locals_app)
  add_executable(${program} ordinary_app.cpp)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${program} PRIVATE weft::server linked_library)
  # g++ 12 sees uninitialised members in <regex> under a sanitizer.
  target_compile_options(${program} PRIVATE -O1 $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  weft_strict_warnings(${program})
endforeach()
target_compile_definitions(large_locals_app PRIVATE LARGE_THREAD_LOCALS)

weft_python_tests(e2e)
