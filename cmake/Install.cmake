include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/wick)
set(libraries wick wick_static)
if(WICK_MODELS)
  list(APPEND libraries wick_models wick_models_static)
  install(DIRECTORY include/wick TYPE INCLUDE)
else()
  install(DIRECTORY include/wick TYPE INCLUDE REGEX "/wick/(audio|models|vision|onnx|tensorboard)(\\.h|\\.hpp)?$" EXCLUDE)
endif()
install(TARGETS ${libraries} EXPORT wickTargets)
if(WICK_PROGRAM)
  install(TARGETS wick_cli)
endif()
install(EXPORT wickTargets NAMESPACE wick:: DESTINATION ${package_dir})
write_basic_package_version_file(wickConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/wickConfig.cmake cmake/FindPcre2.cmake cmake/FindUtf8proc.cmake
  cmake/FindWebp.cmake cmake/FindFlac.cmake
  ${PROJECT_BINARY_DIR}/wickConfigVersion.cmake DESTINATION ${package_dir})

# Relative to itself, so that the prefix can be chosen at install time and moved later.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(REPLACE _ - packages "${libraries}")
foreach(package ${packages})
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
