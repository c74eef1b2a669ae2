# The models do not depend on how Weft is built, so one preset is enough.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  weft_python_tests(model)
endif()
