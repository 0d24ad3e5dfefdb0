include(${PROJECT_SOURCE_DIR}/cmake/CudaArchitectures.cmake)
if(WICK_CCACHE AND NOT DEFINED CMAKE_CUDA_COMPILER_LAUNCHER)
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${WICK_CCACHE})
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12.0 REQUIRED)

# These need no card, so the tests take them too, and try them on the real libraries.
add_library(wick_cuda_descriptors OBJECT cards.cpp convolution_graph.cpp forwarding.cpp libraries.cpp
  matmul_descriptors.cpp)
target_include_directories(wick_cuda_descriptors PUBLIC .. ../../src ../../include)
target_include_directories(wick_cuda_descriptors SYSTEM PUBLIC ${WICK_CUDNN_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(wick_cuda_descriptors PUBLIC wick_fmt ${CMAKE_DL_LIBS})
# A package must not look in the folders of the machine that built it.
set(folders "")
if(NOT WICK_CUDA_ALL_CARDS)
  get_filename_component(cublas_folder ${CUDA_cublasLt_LIBRARY} DIRECTORY)
  get_filename_component(cudnn_folder ${WICK_CUDNN_LIBRARY} DIRECTORY)
  set(folders ${cublas_folder}:${cudnn_folder})
endif()
set_source_files_properties(libraries.cpp PROPERTIES COMPILE_DEFINITIONS WICK_NVIDIA_FOLDERS="${folders}")

string(REPLACE ";" "," architectures "${CMAKE_CUDA_ARCHITECTURES}")
set_source_files_properties(runtime.cpp PROPERTIES COMPILE_DEFINITIONS WICK_CUDA_ARCHITECTURES="${architectures}")
message(STATUS "Compiling the CUDA plug-in for ${architectures}")

wick_plugin(wick_cuda cublas.cpp cudnn.cpp nccl.cpp runtime.cpp sort.cu)
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CUDA)
target_link_libraries(wick_cuda PRIVATE wick_cuda_descriptors CUDA::cudart_static ${CMAKE_DL_LIBS})
set_target_properties(wick_cuda PROPERTIES CUDA_VISIBILITY_PRESET hidden)
# CMake knows CUDA_STANDARD 20 only from 3.25.2 on. As on the CPU, a product and a sum are fused only
# where the code says so.
target_compile_options(wick_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--expt-relaxed-constexpr;--fmad=false>"
  "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${WICK_WERROR}>>:--Werror=all-warnings>")
install(TARGETS wick_cuda)
