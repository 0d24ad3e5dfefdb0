# How the project's own targets are compiled. None of it reaches a program that links Wick.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_program(WICK_CCACHE ccache)
if(WICK_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${WICK_CCACHE})
endif()

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
include(${CMAKE_CURRENT_LIST_DIR}/Unity.cmake)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

# The library refuses a plug-in that was built from other versions of these headers, in which a
# kernel's bytes or an enumerator might mean something else.
set(hashes "")
foreach(header include/wick/device.hpp include/wick/dtype.hpp include/wick/error.hpp src/kernel/formula.hpp
    src/kernel/kernels.hpp src/kernel/packing.hpp src/kernel/plugin_table.h src/kernel/transport.hpp)
  file(SHA256 ${PROJECT_SOURCE_DIR}/${header} hash)
  string(APPEND hashes ${hash})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
endforeach()
string(SHA256 fingerprint ${hashes})
set(plugin_identity WICK_VERSION="${PROJECT_VERSION}" WICK_PLUGIN_FINGERPRINT="${fingerprint}")

# -O3 costs build time and size, and gains nothing outside the few files that ask for it.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# A project that has chosen no build type would otherwise get kernels that are many times slower.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O2 -DNDEBUG)
endif()

# Contraction is off so that a loop's vector body and its scalar tail round alike.
set(cxx_options -Wall -Wextra $<$<BOOL:${WICK_WERROR}>:-Werror> -ffp-contract=off -fno-math-errno)
# GCC 12 reports overlaps that cannot happen in std::string's operator+ (its bug 105329).
list(APPEND cxx_options $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# It takes a source file that a unity build includes for a header.
list(APPEND cxx_options $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
# libstdc++ 12's stable_sort calls a function that it has itself deprecated.
list(APPEND cxx_options $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
add_compile_options("$<$<NOT:$<COMPILE_LANGUAGE:CUDA>>:${cxx_options}>")

if(WICK_SELF_CONTAINED)
  # Separate sections let the linker drop what the binding cannot reach.
  add_compile_options(-ffunction-sections -fdata-sections)
  add_compile_definitions(FLAC__NO_DLL PCRE2_STATIC UTF8PROC_STATIC)
  # zig keeps a frame pointer, and x86's kernels have no register to spare.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_compile_options(-fomit-frame-pointer)
  endif()
endif()

# These are the subfolders of an os/ folder that this platform compiles.
if(WIN32)
  set(os_folders windows)
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN)
  add_compile_options("SHELL:-include ${PROJECT_SOURCE_DIR}/src/base/os/windows/prelude.hpp")
elseif(APPLE)
  set(os_folders posix darwin)
  include_directories(${PROJECT_SOURCE_DIR}/include)
  add_compile_options("SHELL:-include ${PROJECT_SOURCE_DIR}/src/base/os/darwin/prelude.hpp")
else()
  set(os_folders posix linux)
endif()
if(WICK_SELF_CONTAINED)
  list(APPEND os_folders self_contained)
else()
  list(APPEND os_folders installed)
endif()

# Lists the sources below the current folder, apart from those of other platforms.
function(wick_find_sources list)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  set(result "")
  foreach(source IN LISTS found)
    if(NOT source MATCHES "(^|/)os/([^/]+)/" OR CMAKE_MATCH_2 IN_LIST os_folders)
      list(APPEND result ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    endif()
  endforeach()
  set(${list} ${result} PARENT_SCOPE)
endfunction()

# Clang leaves a sanitizer's functions for the program to bring.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(no_undefined LINKER:--no-undefined)
endif()

# Unlike a RUNPATH, an RPATH also finds a dependency's own dependencies, such as libFLAC's libogg.
if(NOT WICK_SELF_CONTAINED)
  set(transitive_rpath LINKER:--disable-new-dtags)
endif()

# Limits what a shared library exports to Wick's own names.
function(wick_limit_exports library)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/exports.map.in ${PROJECT_BINARY_DIR}/exports.map @ONLY)
  target_link_options(${library} PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map)
  set_target_properties(${library} PROPERTIES LINK_DEPENDS ${PROJECT_BINARY_DIR}/exports.map
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endfunction()

# The headers of a library that is used without linking it.
function(wick_header_library name header)
  find_path(WICK_${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(wick_${name} INTERFACE)
  target_include_directories(wick_${name} SYSTEM INTERFACE ${WICK_${name}_INCLUDE_DIR})
endfunction()

wick_header_library(highway hwy/highway.h)
wick_header_library(eigen eigen3/Eigen/Eigenvalues)
wick_header_library(fmt fmt/core.h)
wick_header_library(json nlohmann/json.hpp)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Utf8proc REQUIRED)
