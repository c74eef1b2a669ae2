weft_python_tests(soak)
