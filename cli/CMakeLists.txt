file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS *.cc)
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
set(stand_in_dir ${PROJECT_BINARY_DIR}/libexec/dverg)
file(MAKE_DIRECTORY ${stand_in_dir})
foreach(stand_in addr2line llvm-symbolizer pahole)
  file(CREATE_LINK ../../bin/dverg ${stand_in_dir}/${stand_in} SYMBOLIC)
endforeach()
