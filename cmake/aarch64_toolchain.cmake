# Cross-compiles the scheduler and its tests for 64-bit Arm on Debian, and runs them under qemu.
# The C and C++ libraries come with the compiler. The others are unpacked into .tools/aarch64.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_CURRENT_LIST_DIR}/../scripts/lib/qemu_aarch64.sh)

function(weft_unpack_arm64_libraries destination)
  cmake_host_system_information(RESULT suite QUERY DISTRIB_VERSION_CODENAME)
  if(suite STREQUAL bookworm)
    set(boost 1.81)
  elseif(suite STREQUAL trixie)
    set(boost 1.83)
  else()
    message(FATAL_ERROR "Cross-compiling needs Debian 12 or 13, but this system is \"${suite}\"")
  endif()
  set(packages libboost${boost}-dev libboost-context${boost}-dev libboost-context${boost}.0
               libgmock-dev libgtest-dev systemtap-sdt-dev)
  include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/debian_package.cmake)
  weft_unpack_debian_packages("${packages}" ${suite} ${destination} ARCHITECTURE arm64)
  if(NOT EXISTS ${destination})
    message(FATAL_ERROR "The libraries for arm64 are missing; the warning above says why")
  endif()
endfunction()

cmake_path(SET weft_arm64_root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../.tools/aarch64)
if(NOT EXISTS ${weft_arm64_root})
  weft_unpack_arm64_libraries(${weft_arm64_root})
endif()

set(CMAKE_FIND_ROOT_PATH ${weft_arm64_root})
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
# For <sys/sdt.h>, which no CMake package describes.
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${weft_arm64_root}/usr/include/aarch64-linux-gnu)
