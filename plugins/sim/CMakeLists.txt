wick_plugin(wick_sim libraries.cpp machine.cpp memory.cpp transport.cpp)
# The kernels read a run of elements as one struct.
target_compile_options(wick_sim PRIVATE -fno-strict-aliasing)
set_source_files_properties(libraries.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")
