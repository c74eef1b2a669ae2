# Debian 13 has dropped grpc-proto, so there it comes from Debian 12.
set(unpacked ${CMAKE_CURRENT_BINARY_DIR}/unpacked)
if(NOT WEFT_GRPC_PROTOS AND NOT EXISTS /usr/share/grpc-proto AND NOT EXISTS ${unpacked})
  weft_unpack_debian_packages(grpc-proto bookworm ${unpacked})
endif()
find_path(WEFT_GRPC_PROTOS grpc/testing/test.proto REQUIRED
          PATHS /usr/share/grpc-proto ${unpacked}/usr/share/grpc-proto)
# For the tests in Python.
file(CREATE_LINK ${WEFT_GRPC_PROTOS} ${PROJECT_BINARY_DIR}/grpc-proto SYMBOLIC)

add_executable(interop interop_client.cpp interop_server.cpp)
weft_add_protos(interop ROOT ${WEFT_GRPC_PROTOS}
                grpc/testing/empty.proto grpc/testing/messages.proto grpc/testing/test.proto)
set_target_properties(interop PROPERTIES UNITY_BUILD ON)
target_compile_options(interop PRIVATE -O0)
weft_strict_warnings(interop)

weft_python_tests(rpc)
