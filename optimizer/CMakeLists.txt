find_package(nlohmann_json CONFIG REQUIRED)

fusescope_library(optimizer)
target_link_libraries(fusescope_optimizer PUBLIC fusescope::model PRIVATE nlohmann_json::nlohmann_json)
