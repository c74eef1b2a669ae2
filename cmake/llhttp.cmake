# Declares weft_llhttp: llhttp 9.2 or later. Older ones, Debian 12's 8.1 among them, accept
# ambiguous requests that let one request be smuggled inside another.

include_guard(GLOBAL)
include(FetchContent)
include(GNUInstallDirs)
include(${CMAKE_CURRENT_LIST_DIR}/debian_package.cmake)

function(weft_reject_old_llhttp accepted include_dir)
  file(READ ${include_dir}/llhttp.h header)
  string(REGEX MATCH "LLHTTP_VERSION_MAJOR ([0-9]+)" _ "${header}")
  set(major ${CMAKE_MATCH_1})
  string(REGEX MATCH "LLHTTP_VERSION_MINOR ([0-9]+)" _ "${header}")
  if(NOT "${major}.${CMAKE_MATCH_1}" VERSION_GREATER_EQUAL 9.2)
    set(${accepted} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(weft_use_prebuilt_llhttp include_dir library)
  message(STATUS "Using llhttp: ${library}")
  add_library(weft_llhttp INTERFACE)
  target_include_directories(weft_llhttp SYSTEM INTERFACE $<BUILD_INTERFACE:${include_dir}>)
  if(library MATCHES "\\.a$")
    # install.cmake ships this archive, since a user's machine may have none.
    set_target_properties(weft_llhttp PROPERTIES WEFT_BUNDLED_ARCHIVE ${library})
    target_link_libraries(weft_llhttp INTERFACE $<BUILD_INTERFACE:${library}>
      $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/libweft_llhttp.a>)
  else()
    target_link_libraries(weft_llhttp INTERFACE ${library})
  endif()
endfunction()

function(weft_try_system_llhttp)
  find_path(weft_llhttp_include llhttp.h NO_CACHE VALIDATOR weft_reject_old_llhttp)
  if(NOT weft_llhttp_include)
    return()
  endif()
  # Only beside that header: another prefix may hold an older library.
  cmake_path(SET prefix NORMALIZE ${weft_llhttp_include}/..)
  find_library(weft_llhttp_library NAMES libllhttp.a llhttp NO_CACHE NO_DEFAULT_PATH
               PATHS ${prefix} PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE} lib64 lib)
  if(weft_llhttp_library)
    weft_use_prebuilt_llhttp(${weft_llhttp_include} ${weft_llhttp_library})
  endif()
endfunction()

function(weft_try_debian_13_llhttp)
  cmake_host_system_information(RESULT system QUERY DISTRIB_ID DISTRIB_VERSION_ID)
  if(CMAKE_CROSSCOMPILING OR NOT system STREQUAL "debian;12")
    return()
  endif()
  set(root ${PROJECT_BINARY_DIR}/llhttp)
  if(NOT EXISTS ${root})
    weft_unpack_debian_packages(libllhttp-dev trixie ${root})
  endif()
  file(GLOB library ${root}/usr/lib/*/libllhttp.a)
  if(library)
    weft_use_prebuilt_llhttp(${root}/usr/include ${library})
  endif()
endfunction()

function(weft_build_upstream_llhttp)
  message(STATUS "Using llhttp: the upstream release")
  # SOURCE_SUBDIR skips llhttp's own CMakeLists.txt, whose options would leak into the build.
  FetchContent_Declare(weft_llhttp
    URL https://github.com/nodejs/llhttp/archive/refs/tags/release/v9.3.0.tar.gz
    URL_HASH SHA256=1a2b45cb8dda7082b307d336607023aa65549d6f060da1d246b1313da22b685a
    SOURCE_SUBDIR src)
  FetchContent_MakeAvailable(weft_llhttp)
  set(root ${weft_llhttp_SOURCE_DIR})
  add_library(weft_llhttp STATIC ${root}/src/api.c ${root}/src/http.c ${root}/src/llhttp.c)
  set_target_properties(weft_llhttp PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(weft_llhttp SYSTEM PUBLIC $<BUILD_INTERFACE:${root}/include>)
endfunction()

weft_try_system_llhttp()
if(NOT TARGET weft_llhttp)
  weft_try_debian_13_llhttp()
endif()
if(NOT TARGET weft_llhttp)
  weft_build_upstream_llhttp()
endif()
set_target_properties(weft_llhttp PROPERTIES EXPORT_NAME llhttp)
