cmake_minimum_required(VERSION 3.15)
project(cutrace C CXX)

option(CUTRACE_WERROR "Treat compiler warnings as errors" OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${CUTRACE_WERROR}>:-Werror>)

add_subdirectory(native/decode)
add_subdirectory(native/interpose)
add_subdirectory(native/probe)
