# What `cmake --install` puts where. The programs find each other side by side, and their libraries where they were built.
include(GNUInstallDirs)

set(programs fusescope-worker)
if(NOT FUSESCOPE_WORKER_ONLY)
  list(APPEND programs fusescope fusescope-gui)
endif()
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${programs})
if(FUSESCOPE_WORKER_ONLY)
  return()
endif()

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES fusescope.desktop DESTINATION ${data}/applications)
install(FILES fusescope.xml DESTINATION ${data}/mime/packages)
install(FILES ${PROJECT_SOURCE_DIR}/resources/icons/fusescope.svg DESTINATION ${data}/icons/hicolor/scalable/apps)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${data}/doc/fusescope)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${data}/doc/fusescope FILES_MATCHING PATTERN *.md PATTERN *.png)

# Installs what a command of fusescope prints.
function(fusescope_install_printed command folder name)
  set(printed ${CMAKE_CURRENT_BINARY_DIR}/${name})
  install(CODE "execute_process(COMMAND [[$<TARGET_FILE:fusescope>]] ${command} OUTPUT_FILE [[${printed}]]
                                COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${printed} DESTINATION ${folder})
endfunction()
fusescope_install_printed(manual ${CMAKE_INSTALL_MANDIR}/man1 fusescope.1)
fusescope_install_printed(completion ${data}/bash-completion/completions fusescope)
