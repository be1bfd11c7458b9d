# Public functions are defined in many layers, so it takes all their objects.
add_library(dverg_shared SHARED)

# Each folder is one target, which may use only those named before it.
function(dverg_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_library(dverg_${name} STATIC ${sources})
  target_link_libraries(dverg_${name} PUBLIC ${ARGN})
  dverg_compile_options(dverg_${name})
  target_sources(dverg_shared PRIVATE $<TARGET_OBJECTS:dverg_${name}>)
endfunction()

dverg_layer(base dverg::abseil dverg::boost dverg::fmt dverg::rapidjson Threads::Threads)
target_include_directories(dverg_base PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(dverg_base PUBLIC cxx_std_20)
dverg_layer(arch dverg_base)
dverg_layer(elf dverg_arch dverg::isal dverg::lzma dverg::zstd)
dverg_layer(dwarf dverg_elf)
dverg_layer(code dverg_elf dverg::zydis)
dverg_layer(module dverg_code dverg_dwarf dverg::debuginfod dverg::iberty ${CMAKE_DL_LIBS})
file(GLOB answering_sources CONFIGURE_DEPENDS
  base/*.h base/*.cc elf/*.h elf/*.cc dwarf/*.h dwarf/*.cc module/*.h module/*.cc
  symbolize/*.h symbolize/*.cc)
add_custom_command(OUTPUT source_digest.cc VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${answering_sources}" -DOUTPUT=source_digest.cc
    -P ${PROJECT_SOURCE_DIR}/cmake/source_digest.cmake
  DEPENDS ${answering_sources} ${PROJECT_SOURCE_DIR}/cmake/source_digest.cmake)
target_sources(dverg_module PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/source_digest.cc)
dverg_layer(symbolize dverg_module)
dverg_layer(unwind dverg_module)
dverg_layer(types dverg_module)
dverg_layer(ctf dverg_types)
dverg_layer(btf dverg_types)
dverg_layer(variables dverg_symbolize dverg_types)
dverg_layer(probe dverg_variables)
dverg_layer(access dverg_symbolize dverg_types)
dverg_layer(capture dverg_module)
dverg_layer(trace dverg_probe dverg_capture)
dverg_layer(locals dverg_capture dverg_unwind dverg_variables)
dverg_layer(profile dverg_variables dverg_access dverg_capture dverg_symbolize dverg_unwind dverg::protozero)
add_subdirectory(profile/page)
dverg_layer(engine dverg_trace dverg_access dverg_btf dverg_ctf dverg_locals dverg_profile)
set_source_files_properties(engine/version.cc PROPERTIES
  COMPILE_DEFINITIONS DVERG_VERSION="${PROJECT_VERSION}")
dverg_layer(capi dverg_engine)

add_library(dverg INTERFACE)
target_link_libraries(dverg INTERFACE dverg_engine)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/capi/exports.map)
set_target_properties(dverg_shared PROPERTIES
  OUTPUT_NAME dverg VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports})
target_include_directories(dverg_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(dverg_shared PRIVATE dverg_capi)
dverg_compile_options(dverg_shared)
# The library's calls to its own public functions skip the PLT.
target_link_options(dverg_shared PRIVATE
  -Wl,--version-script=${exports} -Wl,-Bsymbolic-functions)
if(NOT DVERG_SANITIZE)  # clang leaves a sanitizer's runtime to the program
  target_link_options(dverg_shared PRIVATE -Wl,-z,defs)
endif()
