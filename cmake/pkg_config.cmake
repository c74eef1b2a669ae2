# weft-scheduler.pc and weft-server.pc. The libraries are static, so what they link is not private.

find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS context json url)

# From each file's own folder, so that an installation can be moved.
set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_to_bindir ${pc_folder} ${CMAKE_INSTALL_FULL_BINDIR})
file(RELATIVE_PATH pc_to_includedir ${pc_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

get_target_property(llhttp_type weft_llhttp TYPE)
if(llhttp_archive OR llhttp_type STREQUAL STATIC_LIBRARY)
  set(pc_llhttp -lweft_llhttp)
else()
  get_target_property(pc_llhttp weft_llhttp INTERFACE_LINK_LIBRARIES)
endif()
get_target_property(pc_boost_include Boost::headers INTERFACE_INCLUDE_DIRECTORIES)

foreach(name IN ITEMS weft-scheduler weft-server)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${name}.pc.in pc_text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/${name}.pc.in)
  string(CONFIGURE "${pc_text}" pc_text @ONLY)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/${name}.pc CONTENT "${pc_text}")
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
