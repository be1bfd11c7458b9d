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

# Checks the unwinder at every instruction of a program, for the command tests.
file(GLOB stepper_sources CONFIGURE_DEPENDS unwind/stepper/*.cc)
add_executable(dverg_stepper ${stepper_sources})
target_include_directories(dverg_stepper PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(dverg_stepper PRIVATE dverg)
dverg_compile_options(dverg_stepper)
target_compile_options(dverg_stepper PRIVATE -O1)

# Checks every local variable at every instruction of a program, for the command tests.
add_executable(dverg_value_checker variables/checker/main.cc
  unwind/stepper/native_tracee.cc unwind/stepper/process.cc)
target_include_directories(dverg_value_checker PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(dverg_value_checker PRIVATE dverg)
dverg_compile_options(dverg_value_checker)
target_compile_options(dverg_value_checker PRIVATE -O0)

# Checks the flow graph and the decoder at every instruction of a program, for the command tests.
add_executable(dverg_flow_checker code/checker/main.cc
  unwind/stepper/native_tracee.cc unwind/stepper/process.cc)
target_include_directories(dverg_flow_checker PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(dverg_flow_checker PRIVATE dverg)
dverg_compile_options(dverg_flow_checker)
target_compile_options(dverg_flow_checker PRIVATE -O0)

# The example of docs/builder.md.
add_executable(build_dictionary ${PROJECT_SOURCE_DIR}/examples/build_dictionary.cc)
target_link_libraries(build_dictionary PRIVATE dverg)
dverg_compile_options(build_dictionary)

# The example of docs/trace.md.
add_executable(sum_values ${PROJECT_SOURCE_DIR}/examples/sum_values.cc)
target_link_libraries(sum_values PRIVATE dverg)
dverg_compile_options(sum_values)
