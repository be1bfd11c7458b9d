# The prefix is worked out from this folder, which CMake may have reached through /lib -> usr/lib.
get_filename_component(dverg_REAL_DIR "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${dverg_REAL_DIR}/dvergTargets.cmake")
unset(dverg_REAL_DIR)
