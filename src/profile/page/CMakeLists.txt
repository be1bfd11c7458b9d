# The HTML report. Its style and scripts are put into page.html, and that into the library.
set(scripts elements.js profile.js route.js flame_tree.js flame_canvas.js flame.js
  functions.js code.js byte_map.js types.js threads.js main.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.html page.css ${scripts})

file(READ page.css style)
set(script "")
foreach(name IN LISTS scripts)
  file(READ ${name} text)
  string(APPEND script "${text}")
endforeach()
file(READ page.html html)
string(CONFIGURE "${html}" html @ONLY)
configure_file(frame.cc.in frame.cc @ONLY)

target_sources(dverg_profile PRIVATE catalog.cc listings.cc packed_stacks.cc page.cc sources.cc
  type_data.cc ${CMAKE_CURRENT_BINARY_DIR}/frame.cc)
target_link_libraries(dverg_profile PUBLIC dverg_probe)
