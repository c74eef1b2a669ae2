cmake_policy(VERSION 3.25)

# From version 22, only protobuf's own package file names the Abseil libraries that it needs.
# Debian's protobuf has no such file, and is left to CMake's module.
macro(weft_find_protobuf)
  if(NOT TARGET protobuf::libprotobuf)
    find_package(Protobuf CONFIG QUIET NO_SYSTEM_ENVIRONMENT_PATH)
  endif()
  if(NOT TARGET protobuf::libprotobuf)
    find_package(Protobuf ${ARGN})
  endif()
endmacro()

# weft_add_protos(<target> <file.proto>... [ROOT <folder>] [IMPORT_DIRS <folder>...])
#
# Compiles the files into the target. For a/b.proto, relative to ROOT or else to the current source
# folder, its code can then include "a/b.pb.h" for the messages and "a/b.weft.h" for the services.
function(weft_add_protos target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ROOT" "IMPORT_DIRS")
  weft_find_protobuf(REQUIRED)
  if(NOT TARGET protobuf::protoc)
    message(FATAL_ERROR "weft_add_protos needs protoc; on Debian, install protobuf-compiler")
  endif()
  set(roots)
  foreach(folder IN ITEMS "${arg_ROOT}" ${arg_IMPORT_DIRS})
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    list(APPEND roots ${folder})
  endforeach()
  list(GET roots 0 root)
  list(TRANSFORM roots PREPEND --proto_path=)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/${target}_protos)
  file(MAKE_DIRECTORY ${out})
  set(protos)
  foreach(proto IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH proto BASE_DIRECTORY ${root} NORMALIZE)
    list(APPEND protos ${proto})
  endforeach()
  foreach(proto IN LISTS protos)
    cmake_path(RELATIVE_PATH proto BASE_DIRECTORY ${root} OUTPUT_VARIABLE stem)
    if(stem MATCHES "^\\.\\./")
      message(FATAL_ERROR "${proto} is not under ${root}; give weft_add_protos a ROOT that holds it")
    endif()
    cmake_path(REMOVE_EXTENSION stem LAST_ONLY)
    set(made ${out}/${stem}.pb.cc ${out}/${stem}.pb.h ${out}/${stem}.weft.h)
    add_custom_command(
      OUTPUT ${made}
      COMMAND protobuf::protoc ${roots} --plugin=protoc-gen-weft=$<TARGET_FILE:weft::protoc_plugin>
              --cpp_out=${out} --weft_out=${out} --dependency_out=${out}/${stem}.d ${proto}
      COMMAND ${CMAKE_COMMAND} -DDEPFILE=${out}/${stem}.d
              -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/escape_depfile.cmake
      DEPENDS ${proto} weft::protoc_plugin
      DEPFILE ${out}/${stem}.d
      VERBATIM)
    target_sources(${target} PRIVATE ${made})
    set_source_files_properties(${out}/${stem}.pb.cc PROPERTIES COMPILE_OPTIONS -w
                                SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
  target_link_libraries(${target} PUBLIC weft::server protobuf::libprotobuf)
endfunction()
