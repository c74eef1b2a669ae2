weft_unit_tests(scheduler
  cancellation_test.cpp
  fairness_test.cpp
  parts_test.cpp
  stack_test.cpp
  sync_test.cpp
  task_test.cpp)
