# Takes packages from another Debian suite or architecture without installing them.

# Sets <result> to the mirror that apt uses for Debian's main archive, or to nothing.
function(weft_debian_mirror result)
  execute_process(
    COMMAND apt-get indextargets --format "$(REPO_URI)" "Label: Debian" "Identifier: Packages"
    OUTPUT_VARIABLE mirrors)
  string(REGEX MATCH "[^\n]+" mirror "${mirrors}")
  if(NOT mirror)
    # Containers often delete apt's lists, and with them the labels.
    execute_process(
      COMMAND apt-get indextargets --no-release-info --format "$(REPO_URI)"
      OUTPUT_VARIABLE mirrors)
    string(REGEX MATCH "[^\n]+/debian/\n" mirror "${mirrors}")
    string(STRIP "${mirror}" mirror)
  endif()
  set(${result} "${mirror}" PARENT_SCOPE)
endfunction()

# Unpacks <packages> of <suite> into <destination>, or warns and leaves <destination> absent. apt
# gets lists and a cache of its own, so this needs no root and leaves the system as it was.
# ARCHITECTURE is a Debian name, such as arm64; the default is this machine's.
function(weft_unpack_debian_packages packages suite destination)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" ARCHITECTURE "")
  list(JOIN packages ", " names)
  weft_debian_mirror(mirror)
  if(NOT mirror)
    message(WARNING "apt names no Debian mirror to take ${names} from")
    return()
  endif()

  set(apt ${destination}-apt)
  file(REMOVE_RECURSE ${apt})
  file(MAKE_DIRECTORY ${apt}/lists/partial ${apt}/cache ${apt}/sources.list.d)
  file(WRITE ${apt}/sources.list
       "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror} ${suite} main\n")
  # The system's update hooks act on the system's cache.
  file(WRITE ${apt}/apt.conf
       "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n")
  set(apt_get apt-get -qq -c ${apt}/apt.conf -o Acquire::Languages=none -o Acquire::Retries=3
      -o Dir::Etc::SourceList=${apt}/sources.list -o Dir::Etc::SourceParts=${apt}/sources.list.d
      -o Dir::State::Lists=${apt}/lists -o Dir::Cache=${apt}/cache)
  if(arg_ARCHITECTURE)
    list(APPEND apt_get -o APT::Architecture=${arg_ARCHITECTURE}
                        -o APT::Architectures=${arg_ARCHITECTURE})
  endif()

  message(STATUS "Downloading ${names} from Debian ${suite}")
  execute_process(COMMAND ${apt_get} update ERROR_VARIABLE update_errors)
  list(TRANSFORM packages APPEND /${suite})
  execute_process(COMMAND ${apt_get} download ${packages} WORKING_DIRECTORY ${apt}
                  RESULT_VARIABLE status ERROR_VARIABLE download_errors)
  if(status EQUAL 0)
    file(GLOB archives ${apt}/*.deb)
    foreach(archive IN LISTS archives)
      execute_process(COMMAND dpkg-deb -x ${archive} ${apt}/unpacked COMMAND_ERROR_IS_FATAL ANY)
    endforeach()
    file(RENAME ${apt}/unpacked ${destination})
  else()
    message(WARNING "apt could not download ${names}:\n${update_errors}${download_errors}")
  endif()
  file(REMOVE_RECURSE ${apt})
endfunction()
