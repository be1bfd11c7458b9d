# What `cmake --install` installs. Paths between the files are relative, so the prefix can move.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(staged ${PROJECT_BINARY_DIR}/to-install)

install(TARGETS dverg_shared EXPORT dverg INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/dverg TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/dverg)
set_target_properties(dverg_shared PROPERTIES EXPORT_NAME dverg)
install(EXPORT dverg NAMESPACE dverg:: FILE dvergTargets.cmake DESTINATION ${package_dir})
# Before 1.0, a minor version may change the C++ interface.
write_basic_package_version_file(${staged}/dvergConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/dvergConfig.cmake ${staged}/dvergConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH libdir_to_includedir
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/dverg.pc.in ${staged}/dverg.pc @ONLY)
install(FILES ${staged}/dverg.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# GNUInstallDirs names its folder of documents after the outermost project that includes it.
set(doc_dir ${CMAKE_INSTALL_DATAROOTDIR}/doc/dverg)
if(PROJECT_IS_TOP_LEVEL)
  set(doc_dir ${CMAKE_INSTALL_DOCDIR})
endif()
install(FILES LICENSE DESTINATION ${doc_dir})

if(DVERG_BUILD_COMMAND)
  install(TARGETS dverg_command)
  file(RELATIVE_PATH stand_in_to_command
    ${CMAKE_INSTALL_FULL_LIBEXECDIR}/dverg ${CMAKE_INSTALL_FULL_BINDIR}/dverg)
  dverg_link_stand_ins(${staged}/stand-ins ${stand_in_to_command})
  install(DIRECTORY ${staged}/stand-ins/ DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/dverg)

  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/man/ TYPE MAN)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/bash-completion TYPE DATA)
  install(FILES README.md CHANGELOG.md DESTINATION ${doc_dir})
  install(DIRECTORY docs examples DESTINATION ${doc_dir} PATTERN __pycache__ EXCLUDE PATTERN .* EXCLUDE)
endif()
