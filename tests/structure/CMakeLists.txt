# These read only the sources, so one preset is enough.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  weft_python_tests(structure)
endif()
