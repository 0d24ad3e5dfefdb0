find_package(GTest REQUIRED)
find_package(Python3 REQUIRED)
find_library(WICK_RAPIDCHECK rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/(cuda|distributed)/")
add_executable(wick_tests ${sources})
target_include_directories(wick_tests PRIVATE . .. ../src ../plugins)
target_link_libraries(wick_tests PRIVATE wick::wick_models_static wick_sim wick_fmt GTest::gmock ${WICK_RAPIDCHECK} ZLIB::ZLIB)
# The tests spend their time in the library, so optimising them would only slow the build.
target_compile_options(wick_tests PRIVATE -O0)

include(GoogleTest)
gtest_discover_tests(wick_tests DISCOVERY_MODE PRE_TEST TEST_FILTER -Kernel* NO_PRETTY_VALUES)

# The kernels run on each vector target. One that the machine lacks is reported as skipped.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  foreach(target avx512 avx2 portable)
    gtest_discover_tests(wick_tests DISCOVERY_MODE PRE_TEST TEST_FILTER Kernel* TEST_PREFIX ${target}.
      PROPERTIES ENVIRONMENT WICK_CPU=${target})
  endforeach()
else()
  gtest_discover_tests(wick_tests DISCOVERY_MODE PRE_TEST TEST_FILTER Kernel*)
endif()

# What is written for any device also runs on each GPU. One that is not there is reported as skipped.
foreach(device sim cuda)
  foreach(folder kernel autograd ops nn optim data training models gpu)
    add_test(NAME ${device}.${folder} COMMAND wick_tests --device=${device} ${folder})
    set_tests_properties(${device}.${folder} PROPERTIES COST 100)
  endforeach()
  add_test(NAME ${device}.cold_capture COMMAND wick_tests --device=${device} --gtest_filter=Graph.Twenty*)
endforeach()
foreach(test kernel autograd ops nn optim data training models gpu cold_capture)
  set_tests_properties(cuda.${test} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

if(TARGET wick_cuda_descriptors)
  add_executable(wick_cuda_tests cuda/descriptors_test.cpp)
  target_link_libraries(wick_cuda_tests PRIVATE wick_cuda_descriptors wick::wick_static GTest::gmock_main)
  target_compile_options(wick_cuda_tests PRIVATE -O0)
  add_dependencies(wick_tests wick_cuda_tests)
  add_test(NAME cuda.descriptors COMMAND wick_cuda_tests)
endif()

# These run on several ranks, under test_ranks.py.
file(GLOB rank_sources CONFIGURE_DEPENDS distributed/*.cpp)
add_executable(wick_rank_tests ${rank_sources} support/testing.cpp)
target_include_directories(wick_rank_tests PRIVATE . ../src)
target_link_libraries(wick_rank_tests PRIVATE wick::wick_static wick_fmt GTest::gmock)
target_compile_options(wick_rank_tests PRIVATE -O0)
add_dependencies(wick_tests wick_rank_tests)

foreach(folder cli distributed install tools)
  add_test(NAME ${folder} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${Python3_EXECUTABLE} -m unittest discover --start-directory tests/${folder})
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "WICK_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}")
endforeach()
set_tests_properties(distributed PROPERTIES PROCESSORS 2)
