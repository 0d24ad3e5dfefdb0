wick_header_library(cli11 CLI/App.hpp)

wick_find_sources(sources)
file(GLOB flags CONFIGURE_DEPENDS flags/*.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp ${flags})
# format.cpp configures {fmt}.
wick_unite(sources ALONE "^cli/format")
wick_unite(flags)
# Parsing flags needs no speed, and CLI11 is slow to optimise.
set_source_files_properties(main.cpp ${flags} PROPERTIES COMPILE_OPTIONS -O0)

add_executable(wick_cli main.cpp ${sources} ${flags})
set_target_properties(wick_cli PROPERTIES OUTPUT_NAME wick INSTALL_RPATH $ORIGIN/${bin_to_lib}/wick)
target_link_options(wick_cli PRIVATE ${transitive_rpath})
target_include_directories(wick_cli PRIVATE .)
# Linked statically, the program runs from anywhere.
target_link_libraries(wick_cli PRIVATE wick::wick_models_static wick_cli11 wick_fmt ZLIB::ZLIB ${CMAKE_DL_LIBS})
