find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(Webp REQUIRED)
find_package(Flac REQUIRED)
find_package(Pcre2 REQUIRED)
wick_header_library(protozero protozero/pbf_reader.hpp)
set(dependencies JPEG::JPEG PNG::PNG Webp::Webp Flac::Flac Pcre2::Pcre2 Utf8proc::Utf8proc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
wick_unite(sources)
add_library(wick_models_objects OBJECT ${sources})
target_include_directories(wick_models_objects PRIVATE .. ../src ../include)
target_link_libraries(wick_models_objects PRIVATE wick_fmt wick_json wick_protozero ${dependencies})

add_library(wick_models SHARED $<TARGET_OBJECTS:wick_models_objects>)
add_library(wick_models_static STATIC $<TARGET_OBJECTS:wick_models_objects>)
wick_limit_exports(wick_models)
# The archive from `make package` has the dependencies in the folder wick.
set_target_properties(wick_models PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/wick")
# Unlike a RUNPATH, an RPATH also finds the dependencies' own dependencies, such as libFLAC's libogg.
target_link_options(wick_models PRIVATE LINKER:--disable-new-dtags)
# A handle's deleter may outlive a dlclose.
target_link_options(wick_models PRIVATE LINKER:-z,nodelete ${no_undefined})
target_link_libraries(wick_models PUBLIC wick)
target_link_libraries(wick_models_static PUBLIC wick_static)

foreach(library wick_models wick_models_static)
  add_library(wick::${library} ALIAS ${library})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME wick_models)
  target_link_libraries(${library} PRIVATE ${dependencies})
endforeach()
