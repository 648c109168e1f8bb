find_package(Qt6 REQUIRED COMPONENTS Svg Widgets)

fusescope_library(ui <QAbstractTableModel> <QAction> <QApplication> <QBoxLayout> <QEvent> <QLabel> <QLineEdit> <QMenu>
                  <QMouseEvent> <QPainter> <QStyledItemDelegate> <QTimer> <QToolButton> <QTreeView> <QWidget>)
set_target_properties(fusescope_ui PROPERTIES AUTOMOC ON UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
# Widgets gain nothing from -O2. At -O0, though, the linker would prefer this library's slow copies of shared templates
# to the optimized ones in renderers/ and model/.
target_compile_options(fusescope_ui PRIVATE -O1)
target_link_libraries(fusescope_ui PUBLIC fusescope::optimizer fusescope::profiler fusescope::renderers
                                          fusescope::resources Qt6::Widgets PRIVATE Qt6::Svg)

# The files are small and share their headers, so a folder compiles as one unit in a fraction of the time.
foreach(folder dialogs document inspector panels style views widgets window)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
