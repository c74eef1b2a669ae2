find_package(GTest REQUIRED)
include(GoogleTest)

# Declares the unit tests of one library folder. They may include its private headers.
function(weft_unit_tests folder)
  set(target ${folder}_tests)
  add_executable(${target} ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/${folder}/src
                                               ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PRIVATE weft::${folder} GTest::gmock GTest::gtest_main)
  weft_strict_warnings(${target})
  # Compiling GoogleTest's headers once, and lightly optimised, is most of what keeps CI short.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE -O1)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 120 LABELS unit)
endfunction()

foreach(folder IN ITEMS scheduler metrics net config server e2e package)
  add_subdirectory(${folder})
endforeach()
