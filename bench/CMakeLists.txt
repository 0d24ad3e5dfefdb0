add_executable(wick_bench main.cpp limits.cpp networks.cpp rows.cpp)
target_link_libraries(wick_bench PRIVATE wick::wick Threads::Threads)
set_source_files_properties(limits.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
