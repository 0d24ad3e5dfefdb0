# Both plug-ins for GPUs are the code under gpu/ on a driver of their own.

file(GLOB host_sources CONFIGURE_DEPENDS gpu/*.cpp)
file(GLOB kernel_sources CONFIGURE_DEPENDS gpu/kernels/*.cpp)
# A plug-in cannot count on the library's symbols, so it has its own copy of the few that it needs.
set(borrowed base/dtype base/scalar base/shape base/sizes base/text kernel/domain kernel/loop_plan)
list(TRANSFORM borrowed REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.cpp")

list(APPEND host_sources ${borrowed})
wick_unite(host_sources ALONE "^(src/base/text|plugins/gpu/plugin)")
wick_unite(kernel_sources)

set_source_files_properties(table/gpu.cpp PROPERTIES COMPILE_DEFINITIONS "${plugin_identity}")
add_library(wick_gpu OBJECT EXCLUDE_FROM_ALL ${host_sources} table/gpu.cpp)
target_include_directories(wick_gpu PUBLIC . ../src ../include)
target_link_libraries(wick_gpu PUBLIC wick_fmt Threads::Threads)

function(wick_plugin name)
  add_library(${name} SHARED ${ARGN} ${kernel_sources})
  # The kernels take "launcher.hpp" from the plug-in's own folder.
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE wick_gpu)
  target_link_options(${name} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map ${no_undefined})
endfunction()

add_subdirectory(sim)

if(WICK_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  include(${PROJECT_SOURCE_DIR}/cmake/FindCudnn.cmake)
  if(CMAKE_CUDA_COMPILER AND WICK_CUDNN_INCLUDE_DIR AND WICK_CUDNN_LIBRARY)
    add_subdirectory(cuda)
  elseif(NOT WICK_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "The CUDA plug-in needs nvcc (${CMAKE_CUDA_COMPILER}) and cuDNN 9 (${WICK_CUDNN_LIBRARY})")
  else()
    message(STATUS "Leaving out the CUDA plug-in: it needs nvcc and cuDNN 9")
  endif()
endif()

if(WICK_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3 QUIET COMPONENTS CXX)
  if(MPI_FOUND)
    add_subdirectory(mpi)
  elseif(NOT WICK_MPI STREQUAL "AUTO")
    message(FATAL_ERROR "The MPI plug-in needs Open MPI's headers and library")
  else()
    message(STATUS "Leaving out the MPI plug-in: it needs Open MPI")
  endif()
endif()
