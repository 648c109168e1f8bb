find_package(Qt6 REQUIRED COMPONENTS Gui)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Graphviz REQUIRED IMPORTED_TARGET libgvc)
# Linked, not loaded on demand, so that Graphviz starts none of its text and image plug-ins.
find_library(GRAPHVIZ_DOT_LAYOUT NAMES gvplugin_dot_layout libgvplugin_dot_layout.so.8 libgvplugin_dot_layout.so.6
             HINTS ${Graphviz_LIBRARY_DIRS} PATH_SUFFIXES graphviz REQUIRED)

fusescope_library(renderers <QColor> <QFont> <QHash> <QPainter> <QRectF> <QString> <QStringList>)
target_link_libraries(fusescope_renderers PUBLIC fusescope::optimizer fusescope::profiler Qt6::Gui
                      PRIVATE PkgConfig::Graphviz ${GRAPHVIZ_DOT_LAYOUT} nlohmann_json::nlohmann_json)

# The HTML report carries its style sheet and its script.
file(READ report/page.css pageStyle)
file(READ report/page.js pageScript)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.css report/page.js)
configure_file(report/page_files.h.in report/page_files.h @ONLY)
