# The one benchmark tool that uses the library. scripts/bench builds it when a row needs it.
add_executable(walk_samples tools/walk_samples.cc)
set_target_properties(walk_samples PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${DVERG_BUILD_TESTS}>>)
target_link_libraries(walk_samples PRIVATE dverg)
dverg_compile_options(walk_samples)
