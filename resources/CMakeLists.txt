find_package(Qt6 REQUIRED COMPONENTS Core)

fusescope_library(resources)
target_compile_options(fusescope_resources PRIVATE -O1)
target_link_libraries(fusescope_resources PUBLIC fusescope::model PRIVATE Qt6::Core)

# Available as :/icons/NAME.svg and :/themes/NAME.
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} icons/*.svg themes/*)
qt_add_resources(fusescope_resources files PREFIX / FILES ${files})
