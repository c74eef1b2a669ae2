weft_unit_tests(scheduler
  bulkhead_test.cpp
  cancellation_test.cpp
  credentials_test.cpp
  fairness_test.cpp
  inspection_test.cpp
  interruptible_test.cpp
  locks_test.cpp
  parts_test.cpp
  pool_test.cpp
  readiness_test.cpp
  select_test.cpp
  shortage_test.cpp
  stack_test.cpp
  stress_test.cpp
  sync_test.cpp
  task_test.cpp
  thread_locals_test.cpp
  threads_test.cpp
  THREAD_LOCALS own shared)

# A library that knows nothing of Weft, and has none of its flags. One copy is for dlopen.
foreach(library IN ITEMS linked_library loaded_library)
  add_library(${library} SHARED programs/library.cpp)
  target_compile_options(${library} PRIVATE -fno-stack-clash-protection)
  weft_strict_warnings(${library})
endforeach()
# g++ 12 sees uninitialised members in <regex> under a sanitizer.
target_compile_options(scheduler_tests PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
target_link_libraries(scheduler_tests PRIVATE linked_library ${CMAKE_DL_LIBS})
target_link_options(scheduler_tests PRIVATE LINKER:--wrap=mmap)

# What these check is a property of a whole program, so each is one.
add_executable(plain_program programs/plain.cpp)
add_executable(thread_local_program programs/one_thread_local.cpp)
add_executable(large_program programs/large_thread_locals.cpp)
add_executable(unknown_libc_program programs/unknown_libc.cpp)
foreach(program IN ITEMS plain_program thread_local_program large_program unknown_libc_program)
  target_link_libraries(${program} PRIVATE weft::scheduler ${CMAKE_DL_LIBS})
  weft_strict_warnings(${program})
endforeach()
foreach(user IN ITEMS scheduler_tests plain_program)
  add_dependencies(${user} loaded_library)
  target_compile_definitions(${user} PRIVATE LOADED_LIBRARY="$<TARGET_FILE:loaded_library>")
endforeach()

add_test(NAME programs/OneThreadLocalGivesTasksTheirOwn COMMAND thread_local_program)
add_test(NAME programs/LargeThreadLocalsAreRationed COMMAND large_program)
add_test(NAME programs/OnAnUnknownLibcTasksArePinned COMMAND unknown_libc_program)
# A sanitizer is itself a library with thread-locals.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  add_test(NAME programs/APlainOneSharesUntilItLoadsALibrary COMMAND plain_program dlopen)
  add_test(NAME programs/APlainOneSharesUntilItMakesAKey COMMAND plain_program key)
endif()
get_directory_property(programs TESTS)
set_tests_properties(${programs} PROPERTIES TIMEOUT 120 LABELS unit)
