add_library(wick_mpi SHARED network.cpp)
target_include_directories(wick_mpi PRIVATE .. ../../src ../../include)
target_compile_definitions(wick_mpi PRIVATE ${plugin_identity})
target_link_libraries(wick_mpi PRIVATE MPI::MPI_CXX)
target_link_options(wick_mpi PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/../exports.map LINKER:--no-undefined)
set_target_properties(wick_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS wick_mpi)
