include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/wick)
install(TARGETS wick wick_static wick_models wick_models_static EXPORT wickTargets)
install(TARGETS wick_cli)
install(DIRECTORY include/wick TYPE INCLUDE)
install(EXPORT wickTargets NAMESPACE wick:: DESTINATION ${package_dir})
write_basic_package_version_file(wickConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/wickConfig.cmake cmake/FindPcre2.cmake cmake/FindUtf8proc.cmake
  ${PROJECT_BINARY_DIR}/wickConfigVersion.cmake DESTINATION ${package_dir})

# Relative to itself, so that the prefix can be chosen at install time and moved later.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(package wick wick-static wick-models wick-models-static)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
