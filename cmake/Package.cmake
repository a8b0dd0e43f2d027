# The Debian package: `cpack --config build/CPackConfig.cmake -B build`, which needs dpkg-dev and file.
set(package_files ${CMAKE_CURRENT_LIST_DIR}/package)
set(mode_755 OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

install(FILES README.md LICENSE NOTICE.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE
        PATTERN *.py PERMISSIONS ${mode_755})
# These have fixed places, so a plain `cmake --install` to some prefix leaves them out.
install(FILES ${package_files}/bsfcd.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES ${package_files}/default DESTINATION /etc/default RENAME bsfcd
        PERMISSIONS OWNER_READ OWNER_WRITE # it may come to hold a key
        COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} bsfcd ALL / ${PROJECT_BINARY_DIR} bsfcd service /)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${mode_755})
set(CPACK_PACKAGE_CONTACT "The bsfcd authors <bsfcd@localhost>" CACHE STRING "The package's maintainer")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "An HTTP service that learns an engine's brake-specific fuel consumption from
measured points, and answers with predictions, maps and files for simulators.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# OpenBLAS by name: its serial build gives wrong products when several threads call it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, libopenblas0-pthread, postgresql")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${package_files}/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
