# Leaves the importable package in python/dverg of the build folder.
if(DVERG_BUILD_TESTS)
  set(Python3_EXECUTABLE /usr/bin/python3 CACHE FILEPATH "The Python that runs the tests")
endif()
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_path(DVERG_pybind11_INCLUDE pybind11/pybind11.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cc)
Python3_add_library(dverg_python MODULE WITH_SOABI ${sources})
set(package ${CMAKE_CURRENT_BINARY_DIR}/dverg)
set_target_properties(dverg_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_include_directories(dverg_python SYSTEM PRIVATE ${DVERG_pybind11_INCLUDE})
target_link_libraries(dverg_python PRIVATE dverg_engine)
dverg_compile_options(dverg_python)
# Another libdverg in the process must not stand in for this one.
target_link_options(dverg_python PRIVATE -Wl,--exclude-libs,ALL)
# These only pass calls on, and compile in half the time.
set_source_files_properties(core/code.cc core/types.cc PROPERTIES COMPILE_OPTIONS -Og)

file(GLOB files CONFIGURE_DEPENDS dverg/*.py dverg/*.pyi dverg/py.typed)
add_custom_target(dverg_python_files
  COMMAND ${CMAKE_COMMAND} -E make_directory ${package}
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${files} ${package} VERBATIM)
add_dependencies(dverg_python dverg_python_files)
