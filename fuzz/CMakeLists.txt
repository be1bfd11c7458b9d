set(support ${PROJECT_SOURCE_DIR}/tests/support)
add_executable(dverg_fuzz
  main.cc module_questions.cc mutator.cc sections.cc targets.cc type_questions.cc
  ${support}/dwarf_assembler.cc ${support}/elf_writer.cc ${support}/line_table.cc)
target_include_directories(dverg_fuzz PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(dverg_fuzz PRIVATE dverg)
dverg_compile_options(dverg_fuzz)
target_link_options(dverg_fuzz PRIVATE -Wl,--wrap=open)
if(DVERG_SANITIZE MATCHES fuzzer)
  target_link_options(dverg_fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(dverg_fuzz PRIVATE replay.cc)
  target_compile_options(dverg_fuzz PRIVATE -O0)
endif()
