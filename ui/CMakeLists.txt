find_package(Qt6 REQUIRED COMPONENTS Svg Widgets)

fusescope_library(ui <QAbstractTableModel> <QAction> <QApplication> <QBoxLayout> <QEvent> <QLabel> <QLineEdit> <QMenu>
                  <QMouseEvent> <QPainter> <QStyledItemDelegate> <QTimer> <QToolButton> <QTreeView> <QWidget>)
set_target_properties(fusescope_ui PROPERTIES AUTOMOC ON)
# Widgets are slow to optimize and gain nothing by it: the hot code is in renderers/ and model/.
target_compile_options(fusescope_ui PRIVATE -O0)
target_link_libraries(fusescope_ui PUBLIC fusescope::resources Qt6::Widgets PRIVATE Qt6::Svg)
foreach(folder optimizer profiler renderers)
  target_link_libraries(fusescope_ui PUBLIC $<TARGET_NAME_IF_EXISTS:fusescope_${folder}>)
endforeach()
