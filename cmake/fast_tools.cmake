# Uses ccache and mold when they are installed and the user has not chosen otherwise.

include(CheckLinkerFlag)

find_program(WEFT_CCACHE ccache)
if(WEFT_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${WEFT_CCACHE})
endif()

find_program(WEFT_MOLD mold)
if(WEFT_MOLD AND NOT CMAKE_LINKER_TYPE AND NOT CMAKE_EXE_LINKER_FLAGS MATCHES "-fuse-ld")
  check_linker_flag(CXX -fuse-ld=mold WEFT_COMPILER_ACCEPTS_MOLD)
  if(WEFT_COMPILER_ACCEPTS_MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()
