# One shared library that has the engine, the models library and all that they link. It exports only
# the binding, so its C++ runtime and its dependencies cannot clash with those of its host.

set(exports wick_binding_core wick_binding_models)

add_library(wick_self_contained SHARED
  $<TARGET_OBJECTS:wick_objects> $<TARGET_OBJECTS:wick_models_objects>)
target_link_libraries(wick_self_contained PRIVATE wick_models_static)
set_target_properties(wick_self_contained PROPERTIES OUTPUT_NAME wick
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/out RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/out)
set_target_properties(wick wick_models PROPERTIES EXCLUDE_FROM_ALL ON)

set(list_file ${PROJECT_BINARY_DIR}/exports)
if(WIN32)
  list(JOIN exports "\n" names)
  file(CONFIGURE OUTPUT ${list_file}.def CONTENT "EXPORTS\n${names}\n")
  target_sources(wick_self_contained PRIVATE ${list_file}.def)
  set_target_properties(wick_self_contained PROPERTIES PREFIX "" ARCHIVE_OUTPUT_NAME wick_imports)
elseif(APPLE)
  # Here src/base/os/darwin/prelude.hpp chooses the exports.
  target_link_options(wick_self_contained PRIVATE LINKER:-dead_strip)
  # Otherwise the library would record the path of the checkout.
  set_target_properties(wick_self_contained PROPERTIES INSTALL_NAME_DIR @rpath BUILD_WITH_INSTALL_NAME_DIR ON)
  target_link_libraries(wick_static PRIVATE ${PROJECT_SOURCE_DIR}/tools/cross/libiconv.tbd)
else()
  list(JOIN exports "; " names)
  file(CONFIGURE OUTPUT ${list_file}.map CONTENT "{ global: ${names}; local: *; };\n")
  # Without "defs", a function that is newer than the oldest glibc would fail only at run time.
  target_link_options(wick_self_contained PRIVATE LINKER:--version-script=${list_file}.map
    LINKER:--gc-sections LINKER:-z,defs LINKER:-z,nodelete)
endif()
