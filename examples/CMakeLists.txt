# A project of its own, which uses an installed Wick.
cmake_minimum_required(VERSION 3.22)
project(wick_examples LANGUAGES C CXX)

find_package(wick REQUIRED)

add_executable(tour tour.cpp)
target_link_libraries(tour PRIVATE wick::wick)

add_executable(xor xor.c)
set_target_properties(xor PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(xor PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(xor PRIVATE wick::wick)
