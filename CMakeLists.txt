cmake_minimum_required(VERSION 3.25)
project(dverg VERSION 0.1.0 LANGUAGES CXX)

option(DVERG_BUILD_TESTS "Build the unit tests and microbenchmarks" OFF)
option(DVERG_WERROR "Treat compiler warnings as errors" OFF)
set(DVERG_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/options.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(src)
add_subdirectory(cli)
if(DVERG_BUILD_TESTS)
  add_subdirectory(tests)
endif()
