# The benchmark tools that use the library. scripts/bench builds each when a row needs it.
add_executable(walk_samples tools/walk_samples.cc)
set_target_properties(walk_samples PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${DVERG_BUILD_TESTS}>>)
target_link_libraries(walk_samples PRIVATE dverg)
dverg_compile_options(walk_samples)

add_executable(build_types EXCLUDE_FROM_ALL tools/build_types.cc)
target_link_libraries(build_types PRIVATE dverg ctf-nobfd)
dverg_compile_options(build_types)

add_executable(decode_hits EXCLUDE_FROM_ALL tools/decode_hits.cc)
target_link_libraries(decode_hits PRIVATE dverg)
dverg_compile_options(decode_hits)

add_executable(symbolize_batch EXCLUDE_FROM_ALL tools/symbolize_batch.cc)
target_link_libraries(symbolize_batch PRIVATE dverg_shared)
dverg_compile_options(symbolize_batch)

add_executable(cycle_modules EXCLUDE_FROM_ALL tools/cycle_modules.cc)
target_link_libraries(cycle_modules PRIVATE dverg)
dverg_compile_options(cycle_modules)

add_executable(walk_own_stack EXCLUDE_FROM_ALL tools/walk_own_stack.cc)
target_link_libraries(walk_own_stack PRIVATE dverg_shared)
dverg_compile_options(walk_own_stack)
