# Each folder is one target, which may use only those named before it.
function(dverg_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_library(dverg_${name} STATIC ${sources})
  target_link_libraries(dverg_${name} PUBLIC ${ARGN})
  dverg_compile_options(dverg_${name})
endfunction()

dverg_layer(base dverg::abseil dverg::fmt dverg::rapidjson Threads::Threads)
target_include_directories(dverg_base PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(dverg_base PUBLIC cxx_std_20)
dverg_layer(arch dverg_base)
dverg_layer(elf dverg_arch dverg::isal dverg::lzma dverg::zstd)
dverg_layer(dwarf dverg_elf)
dverg_layer(module dverg_dwarf dverg::debuginfod dverg::iberty ${CMAKE_DL_LIBS})
dverg_layer(symbolize dverg_module)
dverg_layer(unwind dverg_module)
dverg_layer(capture dverg_module)
dverg_layer(engine dverg_symbolize dverg_unwind dverg_capture)
set_source_files_properties(engine/version.cc PROPERTIES
  COMPILE_DEFINITIONS DVERG_VERSION="${PROJECT_VERSION}")

add_library(dverg INTERFACE)
target_link_libraries(dverg INTERFACE dverg_engine)
