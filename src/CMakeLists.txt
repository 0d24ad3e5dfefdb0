wick_find_sources(sources)

set_source_files_properties(tensor/devices.cpp PROPERTIES COMPILE_DEFINITIONS WICK_VERSION="${PROJECT_VERSION}")
set_source_files_properties(tensor/plugin_files.cpp PROPERTIES
  COMPILE_DEFINITIONS "WICK_BIN_TO_LIB=\"${bin_to_lib}\";${plugin_identity}")
# Plain loops that the compiler should vectorise.
set_source_files_properties(cpu/copy.cpp cpu/gemm/packed_bfloat16.cpp cpu/nonzero.cpp cpu/reduce.cpp
  cpu/linalg/complex_rows.cpp cpu/linalg/condensed_forms.cpp cpu/linalg/elimination.cpp
  cpu/linalg/householder.cpp cpu/quantized/integer_operands.cpp cpu/quantized/integer_product.cpp
  cpu/scan.cpp cpu/scatter.cpp cpu/simd/conversions.cpp cpu/simd/direct_maps.cpp cpu/sort.cpp
  cpu/working_type.cpp kernel/block_types.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-fno-trapping-math")
file(GLOB for_each_target cpu/simd/*.cpp)
# Highway's NEON names this extension, and GCC inlines nothing across a difference. No kernel uses it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64 AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_property(SOURCE ${for_each_target} APPEND PROPERTY COMPILE_OPTIONS -march=armv8-a+crypto)
endif()
# GCC 12 builds the portable target from scalars. Highway's emulated vectors would be 180 KB larger.
if(WICK_SELF_CONTAINED)
  set_source_files_properties(${for_each_target} PROPERTIES COMPILE_DEFINITIONS HWY_BROKEN_EMU128=1)
endif()
set_source_files_properties(base/os/darwin/operator_new.cpp PROPERTIES
  COMPILE_OPTIONS -fvisibility-global-new-delete=force-hidden)
# The fuzzer has no use for the kernels' branches, and counting them would take most of its time.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  file(GLOB_RECURSE kernels cpu/*.cpp)
  set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
  # Checks of each pointer step in the unrolled micro-kernels make this one file take many minutes to
  # compile. The address sanitizer still checks their loads and stores.
  set_property(SOURCE cpu/simd/targets.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=undefined)
endif()

# The kernels include little, and each needs the compiler's whole budget for inlining. text.cpp
# configures {fmt}, and the generated files are large enough alone.
wick_unite(sources ALONE "^src/(cpu/|base/text)|/generated/")
add_library(wick_objects OBJECT ${sources})
target_include_directories(wick_objects PRIVATE . ../include)
target_link_libraries(wick_objects PRIVATE wick_highway wick_eigen wick_fmt wick_json ZLIB::ZLIB Utf8proc::Utf8proc)
target_compile_options(wick_objects PRIVATE $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>)

add_library(wick SHARED $<TARGET_OBJECTS:wick_objects>)
add_library(wick_static STATIC $<TARGET_OBJECTS:wick_objects>)
wick_limit_exports(wick)
# The archive from `make package` has utf8proc in the folder wick.
set_target_properties(wick PROPERTIES INSTALL_RPATH "$ORIGIN/wick")
# The pool's threads outlive a dlclose, so their code must too.
target_link_options(wick PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)

foreach(library wick wick_static)
  add_library(wick::${library} ALIAS ${library})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME wick)
  target_compile_features(${library} PUBLIC cxx_std_20)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE Threads::Threads ZLIB::ZLIB Utf8proc::Utf8proc ${CMAKE_DL_LIBS})
endforeach()
