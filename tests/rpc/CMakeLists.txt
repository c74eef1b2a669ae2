find_path(WEFT_GRPC_PROTOS grpc/testing/test.proto PATHS /usr/share/grpc-proto REQUIRED)

add_executable(interop interop_client.cpp interop_server.cpp)
weft_add_protos(interop ROOT ${WEFT_GRPC_PROTOS}
                grpc/testing/empty.proto grpc/testing/messages.proto grpc/testing/test.proto)
set_target_properties(interop PROPERTIES UNITY_BUILD ON)
target_compile_options(interop PRIVATE -O0)
weft_strict_warnings(interop)

weft_python_tests(rpc)
