if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Machine code for Ampere and Hopper, and PTX that the driver compiles for later cards.
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "The GPUs to compile for")
endif()
if(WICK_CCACHE AND NOT DEFINED CMAKE_CUDA_COMPILER_LAUNCHER)
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${WICK_CCACHE})
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12.0 REQUIRED)

# The tests take these too, to try them on the real libraries.
add_library(wick_cuda_descriptors OBJECT convolution_graph.cpp matmul_descriptors.cpp)
target_include_directories(wick_cuda_descriptors PUBLIC .. ../../src ../../include)
target_include_directories(wick_cuda_descriptors SYSTEM PUBLIC ${WICK_CUDNN_INCLUDE_DIR})
target_link_libraries(wick_cuda_descriptors PUBLIC wick_fmt CUDA::cublasLt ${WICK_CUDNN_LIBRARY})

wick_plugin(wick_cuda cublas.cpp cudnn.cpp nccl.cpp runtime.cpp sort.cu)
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CUDA)
target_link_libraries(wick_cuda PRIVATE wick_cuda_descriptors CUDA::cudart_static ${CMAKE_DL_LIBS})
set_target_properties(wick_cuda PROPERTIES CUDA_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
# CMake knows CUDA_STANDARD 20 only from 3.25.2 on. As on the CPU, a product and a sum are fused only
# where the code says so.
target_compile_options(wick_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--expt-relaxed-constexpr;--fmad=false>"
  "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${WICK_WERROR}>>:--Werror=all-warnings>")
install(TARGETS wick_cuda)
