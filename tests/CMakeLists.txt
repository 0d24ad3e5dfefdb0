if(WICK_SELF_CONTAINED)
  include(SelfContained.cmake)
  return()
endif()

find_package(GTest REQUIRED)
find_package(Python3 REQUIRED)
find_library(WICK_RAPIDCHECK rapidcheck REQUIRED)

set(WICK_TEST_FILES "." CACHE STRING "A pattern for the paths of the tests to build")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER sources EXCLUDE REGEX "^(allocation|cuda|distributed|self_contained)/")
list(FILTER sources INCLUDE REGEX "${WICK_TEST_FILES}")
if(NOT WICK_MODELS)
  list(FILTER sources EXCLUDE REGEX "^(audio|fuzz|models|tokenizer|vision)/")
endif()
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
set_source_files_properties(stored/library_test.cpp PROPERTIES COMPILE_DEFINITIONS WICK_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
# clang-tidy looks for its settings above the file that it is given.
configure_file(.clang-tidy .clang-tidy COPYONLY)
set(united ${sources} ${support})
wick_unite(united)
add_executable(wick_tests ${united})
target_include_directories(wick_tests PRIVATE . .. ../src ../plugins)
target_link_libraries(wick_tests PRIVATE wick::wick_static wick_fmt GTest::gmock ${WICK_RAPIDCHECK} ZLIB::ZLIB)
if(sources MATCHES "(gpu|optim)/")
  target_link_libraries(wick_tests PRIVATE wick_sim)
endif()
# The tests spend their time in the library, so optimising them would only slow the build.
target_compile_options(wick_tests PRIVATE -O0)

if(WICK_MODELS)
  add_library(wick_fuzz_targets STATIC fuzz/targets.cpp fuzz/call.cpp fuzz/hub.cpp fuzz/schema.cpp fuzz/chat_template.cpp)
  target_include_directories(wick_fuzz_targets PUBLIC . .. ../src)
  target_compile_definitions(wick_fuzz_targets PRIVATE WICK_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs")
  target_link_libraries(wick_fuzz_targets PUBLIC wick::wick_models_static wick_fmt)
  target_compile_options(wick_fuzz_targets PRIVATE -O0)
  target_link_libraries(wick_tests PRIVATE wick_fuzz_targets wick_protozero)

  # Only Clang can link it.
  add_executable(wick_fuzz fuzz/main.cpp)
  target_link_libraries(wick_fuzz PRIVATE wick_fuzz_targets)
  target_link_options(wick_fuzz PRIVATE -fsanitize=fuzzer LINKER:--wrap=mmap)
endif()

# The sanitizers have a malloc of their own.
if(WICK_MODELS AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_executable(wick_allocation_tests allocation/failures_test.cpp allocation/failing_malloc.cpp)
  target_link_libraries(wick_allocation_tests PRIVATE wick_fuzz_targets GTest::gtest_main)
  target_compile_options(wick_allocation_tests PRIVATE -O0)
  add_dependencies(wick_tests wick_allocation_tests)
  add_test(NAME allocation COMMAND wick_allocation_tests)
endif()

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
  foreach(folder kernel autograd ops distributions nn optim data training models gpu)
    add_test(NAME ${device}.${folder} COMMAND wick_tests --device=${device} ${folder})
    set_tests_properties(${device}.${folder} PROPERTIES COST 100)
  endforeach()
  add_test(NAME ${device}.cold_capture COMMAND wick_tests --device=${device} --gtest_filter=Graph.Twenty*)
endforeach()
foreach(test kernel autograd ops distributions nn optim data training models gpu cold_capture)
  set_tests_properties(cuda.${test} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

if(TARGET wick_cuda_descriptors)
  add_executable(wick_cuda_tests cuda/descriptors_test.cpp cuda/opening_test.cpp)
  # The tests read attributes back, with functions that the plug-in does not load.
  target_link_libraries(wick_cuda_tests PRIVATE wick_cuda_descriptors wick::wick_static GTest::gmock_main
    ${CUDA_cublasLt_LIBRARY})
  add_library(wick_stand_in MODULE EXCLUDE_FROM_ALL cuda/stand_in.cpp)
  set_target_properties(wick_stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY stand_in)
  add_dependencies(wick_cuda_tests wick_stand_in)
  target_compile_definitions(wick_cuda_tests PRIVATE WICK_STAND_IN="$<TARGET_FILE:wick_stand_in>")
  target_compile_options(wick_cuda_tests PRIVATE -O0)
  add_dependencies(wick_tests wick_cuda_tests)
  add_test(NAME cuda.descriptors COMMAND wick_cuda_tests)
endif()

# These run on several ranks, under test_ranks.py.
file(GLOB rank_sources CONFIGURE_DEPENDS distributed/*.cpp)
wick_unite(rank_sources)
add_executable(wick_rank_tests ${rank_sources} support/testing.cpp)
target_include_directories(wick_rank_tests PRIVATE . ../src)
target_link_libraries(wick_rank_tests PRIVATE wick::wick_static wick_fmt GTest::gmock)
target_compile_options(wick_rank_tests PRIVATE -O0)
if(TARGET wick_mpi)
  add_dependencies(wick_tests wick_rank_tests)
endif()

foreach(folder cli distributed install tools)
  add_test(NAME ${folder} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${Python3_EXECUTABLE} -m unittest discover --start-directory tests/${folder})
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "WICK_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER};HF_HUB_OFFLINE=1")
endforeach()
set_tests_properties(distributed PROPERTIES PROCESSORS 2)
