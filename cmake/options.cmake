# -O3 measures no faster here, and takes longer to compile.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# A parent project that names no build type would get a slow library.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  string(PREPEND CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_RELEASE} ")
endif()

function(dverg_compile_options target)
  # One set of objects serves the command, the shared library and the Python module.
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wconversion -Wno-sign-conversion -Wshadow -ffunction-sections -fdata-sections
    $<$<BOOL:${DVERG_WERROR}>:-Werror>)
  # clang warns about libstdc++ 12's own std::stable_sort.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  target_link_options(${target} PRIVATE -Wl,--gc-sections -Wl,--as-needed)
  if(DVERG_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${DVERG_SANITIZE} -fno-sanitize-recover=all -g1)
    target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
    target_link_options(${target} PRIVATE -fsanitize=${DVERG_SANITIZE})
  endif()
endfunction()
