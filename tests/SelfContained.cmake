# The tests of a cross build: files, threads and kernels, which are what a platform can break.

set(WICK_GOOGLETEST /usr/src/googletest CACHE PATH "The folder of GoogleTest's sources")
add_library(wick_googletest STATIC
  ${WICK_GOOGLETEST}/googletest/src/gtest-all.cc ${WICK_GOOGLETEST}/googlemock/src/gmock-all.cc)
foreach(part googletest googlemock)
  target_include_directories(wick_googletest SYSTEM
    PUBLIC ${WICK_GOOGLETEST}/${part}/include PRIVATE ${WICK_GOOGLETEST}/${part})
endforeach()
target_compile_options(wick_googletest PUBLIC -O0 PRIVATE -w)

file(GLOB sources CONFIGURE_DEPENDS base/*_test.cpp cpu/*_test.cpp data/loader_test.cpp io/*_test.cpp
  kernel/*_test.cpp self_contained/*_test.cpp table/reader_test.cpp)
if(WIN32)
  list(FILTER sources EXCLUDE REGEX "_posix_test.cpp$")
endif()
if(WIN32 OR APPLE)
  list(FILTER sources EXCLUDE REGEX "_linux_test.cpp$")
endif()
list(APPEND sources support/main.cpp support/property.cpp support/testing.cpp)
wick_unite(sources)
add_executable(wick_tests ${sources} self_contained/cases.cpp)
target_include_directories(wick_tests PRIVATE . ../src)
target_link_libraries(wick_tests PRIVATE wick::wick_static wick_fmt wick_googletest ZLIB::ZLIB)
