# Takes one package from another Debian suite without installing it.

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

# Unpacks <package> of <suite> into <destination>, or warns and leaves <destination> absent. apt
# gets lists and a cache of its own, so this needs no root and leaves the system as it was.
function(weft_unpack_debian_package package suite destination)
  weft_debian_mirror(mirror)
  if(NOT mirror)
    message(WARNING "apt names no Debian mirror to take ${package} from")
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

  message(STATUS "Downloading ${package} from Debian ${suite}")
  execute_process(COMMAND ${apt_get} update ERROR_VARIABLE update_errors)
  execute_process(COMMAND ${apt_get} download ${package}/${suite}
                  WORKING_DIRECTORY ${apt} ERROR_VARIABLE download_errors)
  file(GLOB archive ${apt}/${package}_*.deb)
  if(archive)
    execute_process(COMMAND dpkg-deb -x ${archive} ${apt}/unpacked COMMAND_ERROR_IS_FATAL ANY)
    file(RENAME ${apt}/unpacked ${destination})
  else()
    message(WARNING "apt could not download ${package}:\n${update_errors}${download_errors}")
  endif()
  file(REMOVE_RECURSE ${apt})
endfunction()
