# The benchmark tools that use the library. scripts/bench builds each when a row needs it.
function(dverg_bench_tool name)
  add_executable(${name} EXCLUDE_FROM_ALL tools/${name}.cc)
  target_link_libraries(${name} PRIVATE ${ARGN})
  dverg_compile_options(${name})
endfunction()

dverg_bench_tool(build_types dverg ctf-nobfd)
dverg_bench_tool(cycle_modules dverg)
dverg_bench_tool(decode_hits dverg)
dverg_bench_tool(symbolize_batch dverg_shared)
dverg_bench_tool(walk_own_stack dverg_shared)
dverg_bench_tool(walk_samples dverg)
set_target_properties(walk_samples PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${DVERG_BUILD_TESTS}>>)
