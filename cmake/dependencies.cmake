# Each shared library adds to every start of the command, so archives come first where they exist.
# A shared object takes the system's shared libraries, which then get the system's fixes.
function(dverg_dependency target header)
  find_path(DVERG_${target}_INCLUDE ${header} REQUIRED)
  add_library(dverg::${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(dverg::${target} INTERFACE ${DVERG_${target}_INCLUDE})
  foreach(library ${ARGN})
    find_library(DVERG_${library}_LIBRARY NAMES lib${library}.a ${library} REQUIRED)
    find_library(DVERG_${library}_SHARED_LIBRARY ${library} REQUIRED)
    set(choices ${DVERG_${library}_LIBRARY},${DVERG_${library}_SHARED_LIBRARY})
    target_link_libraries(dverg::${target} INTERFACE
      $<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,${choices}>)
  endforeach()
endfunction()

find_package(Threads REQUIRED)
dverg_dependency(abseil absl/hash/hash.h
  absl_hash absl_city absl_low_level_hash absl_throw_delegate
  absl_raw_logging_internal)
dverg_dependency(boost boost/unordered/unordered_flat_map.hpp)
dverg_dependency(debuginfod elfutils/debuginfod.h)  # loaded on first use
dverg_dependency(fmt fmt/core.h)
dverg_dependency(iberty libiberty/demangle.h iberty)
dverg_dependency(isal isa-l/igzip_lib.h isal)
dverg_dependency(lzma lzma.h lzma)
dverg_dependency(protozero protozero/pbf_builder.hpp)
dverg_dependency(rapidjson rapidjson/writer.h)
dverg_dependency(zstd zstd.h zstd)
dverg_dependency(zydis Zydis/Zydis.h Zydis)
