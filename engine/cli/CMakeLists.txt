pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# All but main, so that tests can reach it.
add_library(pyra_cli STATIC
    chart.c console.c delivery.c endurance.c engine_fit.c feeder.c ledger.c lists.c markup.c
    metrics.c monitor.c option_table.c option_values.c options.c plan.c record.c report.c
    report_html.c report_json.c run.c service.c usage.c verdict.c)
target_include_directories(pyra_cli PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pyra_cli PUBLIC pyra_io PRIVATE PkgConfig::JANSSON)

add_executable(pipe-run main.c)
target_link_libraries(pipe-run PRIVATE pyra_cli)
add_dependencies(pipe-run pyra_plugins)
