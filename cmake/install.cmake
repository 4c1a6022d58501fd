# `cmake --install` has two components: the program, which is also the .deb, and the client library.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS unscatter COMPONENT program)
install(FILES cli/completion.bash RENAME unscatter COMPONENT program
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(FILES LICENSE RENAME copyright DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/unscatter)
foreach(name client proto)
  set_target_properties(unscatter_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
install(TARGETS unscatter_client unscatter_proto EXPORT unscatter-targets COMPONENT client
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY client/include/unscatter proto/unscatter ${PROJECT_BINARY_DIR}/proto/unscatter
        TYPE INCLUDE COMPONENT client FILES_MATCHING PATTERN *.h PATTERN *.proto)
install(EXPORT unscatter-targets NAMESPACE unscatter:: DESTINATION ${config_folder} COMPONENT client)
write_basic_package_version_file(unscatter-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/unscatter-config.cmake ${PROJECT_BINARY_DIR}/unscatter-config-version.cmake
        DESTINATION ${config_folder} COMPONENT client)

if(NOT UNSCATTER_CLIENT_ONLY)
  # These belong to the system whatever the prefix, so only the package has them.
  install(FILES deploy/systemd/unscatter.service deploy/systemd/unscatter-devices.service
          DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
  install(FILES deploy/systemd/unscatter.toml DESTINATION /etc/unscatter
          COMPONENT service EXCLUDE_FROM_ALL)

  set(CPACK_GENERATOR DEB)
  set(CPACK_COMPONENTS_ALL program service)
  set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The unscatter project")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "skin maps, spectrum fits and Monte Carlo light transport")
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
      "The gRPC server and its command line. It uses an NVIDIA GPU where there is a driver.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "fonts-dejavu-core, passwd")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS bash-completion)
  foreach(name conffiles postinst prerm)
    list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/${name})
  endforeach()
  set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
  include(CPack)
endif()
