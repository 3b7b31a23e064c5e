# The project, as the presets beside this file build it.
cmake_minimum_required(VERSION 3.25)
project(parts_presets LANGUAGES CXX)
enable_testing()
add_subdirectory(../.. parts)
