# What `cmake --install` lays out: weftd, the libraries, and the package for find_package(weft).

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(weft_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/weft)

# Installs the given folders as one component of the package. The scheduler is a component of its
# own so that its users need none of the server's dependencies.
function(weft_install_component component)
  foreach(folder IN LISTS ARGN)
    install(TARGETS weft_${folder} EXPORT weft-${component}-targets)
    install(DIRECTORY ${folder}/include/ TYPE INCLUDE)
  endforeach()
  install(EXPORT weft-${component}-targets NAMESPACE weft:: DESTINATION ${weft_package_dir})
endfunction()

weft_install_component(scheduler scheduler)
weft_install_component(server metrics net config server)
install(FILES scheduler/gdb/weft.py DESTINATION ${CMAKE_INSTALL_DATADIR}/weft/gdb)
install(TARGETS weftd COMPONENT weftd)

install(TARGETS weft_llhttp EXPORT weft-server-targets)
get_target_property(llhttp_archive weft_llhttp WEFT_BUNDLED_ARCHIVE)
if(llhttp_archive)
  install(FILES ${llhttp_archive} TYPE LIB RENAME libweft_llhttp.a)
endif()

write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/weft-config.cmake ${PROJECT_BINARY_DIR}/weft-config-version.cmake
        DESTINATION ${weft_package_dir})
