include(CMakeFindDependencyMacro)

find_dependency(Threads)

# Only the static libraries need these, so one that is missing must not hide the shared ones.
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
foreach(wick_dependency ZLIB JPEG PNG Webp Flac Pcre2 Utf8proc)
  find_package(${wick_dependency} QUIET)
endforeach()
list(POP_BACK CMAKE_MODULE_PATH)

include(${CMAKE_CURRENT_LIST_DIR}/wickTargets.cmake)
