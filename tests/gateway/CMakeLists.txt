weft_python_tests(gateway)
