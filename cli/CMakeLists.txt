file(GLOB command_sources CONFIGURE_DEPENDS *.cc commands/*.cc)
add_executable(dverg_command ${command_sources})
set_target_properties(dverg_command PROPERTIES OUTPUT_NAME dverg)
target_include_directories(dverg_command PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(dverg_command PRIVATE dverg dverg::iberty)
dverg_compile_options(dverg_command)

if(DVERG_SANITIZE)
  target_compile_definitions(dverg_command PRIVATE DVERG_SANITIZE)
else()
  # Loading these two as shared libraries would double the time of an empty start.
  target_link_options(dverg_command PRIVATE -static-libstdc++ -static-libgcc)
endif()

# Clients choose a protocol by the program's name. The links are relative, so the tree can move.
function(dverg_link_stand_ins folder command)
  file(MAKE_DIRECTORY ${folder})
  foreach(stand_in addr2line llvm-symbolizer pahole)
    file(CREATE_LINK ${command} ${folder}/${stand_in} SYMBOLIC)
  endforeach()
endfunction()
dverg_link_stand_ins(${PROJECT_BINARY_DIR}/libexec/dverg ../../bin/dverg)

# The commands' own objects, under another main() and another parser: see manual/tables.h.
add_executable(dverg_manual_writer
  manual/main.cc manual/completion.cc manual/pages.cc manual/tables.cc
  "$<FILTER:$<TARGET_OBJECTS:dverg_command>,EXCLUDE,\\.dir/(\\./)?(main|options)\\.cc\\.o$>")
add_dependencies(dverg_manual_writer dverg_command)
set_target_properties(dverg_manual_writer PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(dverg_manual_writer PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(dverg_manual_writer PRIVATE dverg)
dverg_compile_options(dverg_manual_writer)

set(pages ${PROJECT_BINARY_DIR}/share/man/man1)
set(completions ${PROJECT_BINARY_DIR}/share/bash-completion/completions)
set(completer ${CMAKE_CURRENT_SOURCE_DIR}/manual/complete.bash)
add_custom_command(OUTPUT ${completions}/dverg
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${pages}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${pages} ${completions}
  COMMAND dverg_manual_writer ${pages} ${completer} ${completions}/dverg
  DEPENDS dverg_manual_writer ${completer}
  COMMENT "Writing the man pages and bash completion" VERBATIM)
add_custom_target(dverg_manual ALL DEPENDS ${completions}/dverg)
