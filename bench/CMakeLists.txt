add_executable(wick_bench main.cpp generation.cpp limits.cpp networks.cpp pretrained.cpp recommender.cpp rows.cpp
               user_networks.cpp)
target_link_libraries(wick_bench PRIVATE wick::wick_models_static Threads::Threads)
set_source_files_properties(limits.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
