# A sanitizer's own memory would hide Weft's.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  weft_python_tests(memory)
endif()
