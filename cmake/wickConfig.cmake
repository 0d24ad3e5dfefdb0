include(CMakeFindDependencyMacro)

# Only wick::wick_static needs these, so a missing zlib must not hide wick::wick.
find_dependency(Threads)
find_package(ZLIB QUIET)

include(${CMAKE_CURRENT_LIST_DIR}/wickTargets.cmake)
