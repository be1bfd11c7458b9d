find_package(GTest REQUIRED)
find_library(DVERG_rapidcheck_LIBRARY rapidcheck REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.cc)
list(FILTER sources EXCLUDE REGEX "/cli/[^/]*$")
add_executable(dverg_tests ${sources})
target_include_directories(dverg_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(dverg_tests PRIVATE
  dverg GTest::gmock GTest::gtest_main ${DVERG_rapidcheck_LIBRARY} ctf-nobfd)
dverg_compile_options(dverg_tests)

# Compiling the tests takes far longer than running them. clang-tidy reads these commands too, and
# passes over a header that g++ precompiled.
target_compile_options(dverg_tests PRIVATE -O0 -Wno-ignored-gch)
target_precompile_headers(dverg_tests PRIVATE <gmock/gmock.h> <gtest/gtest.h> <filesystem> <random>)

# Programs with which the command tests check something at every instruction of another.
function(dverg_checker target optimization)
  add_executable(${target} ${ARGN})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE dverg)
  dverg_compile_options(${target})
  target_compile_options(${target} PRIVATE ${optimization})
endfunction()

file(GLOB stepper_sources CONFIGURE_DEPENDS unwind/stepper/*.cc)
set(native_stepping unwind/stepper/native_tracee.cc unwind/stepper/process.cc)
dverg_checker(dverg_stepper -O1 ${stepper_sources})
dverg_checker(dverg_value_checker -O0 variables/checker/main.cc ${native_stepping})
dverg_checker(dverg_flow_checker -O0 code/checker/main.cc ${native_stepping})
dverg_checker(dverg_thread_checker -O0 engine/checker/main.cc)
dverg_checker(dverg_index_checker -O1 symbolize/checker/main.cc)

foreach(example annotate build_dictionary sum_values)
  add_executable(${example} ${PROJECT_SOURCE_DIR}/examples/${example}.cc)
  target_link_libraries(${example} PRIVATE dverg_shared)
  dverg_compile_options(${example})
endforeach()
