# Looks beside nvcc, in the system's folders, and in the Python package that PyTorch installs.

if(NOT CMAKE_CUDA_COMPILER)
  return()
endif()
get_filename_component(toolkit "${CMAKE_CUDA_COMPILER}/../.." ABSOLUTE)
execute_process(COMMAND python3 -c "import nvidia.cudnn as c; print(list(c.__path__)[0], end='')"
  OUTPUT_VARIABLE package ERROR_QUIET)
find_path(WICK_CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${toolkit} PATHS ${package} PATH_SUFFIXES include)
find_library(WICK_CUDNN_LIBRARY NAMES libcudnn.so.9 HINTS ${toolkit} PATHS ${package} PATH_SUFFIXES lib64 lib)
