# A project of its own, which uses an installed Wick.
cmake_minimum_required(VERSION 3.22)
project(wick_examples LANGUAGES CXX)

find_package(wick REQUIRED)

add_executable(tour tour.cpp)
target_link_libraries(tour PRIVATE wick::wick)
