add_library(blank-plugin MODULE blank_plugin.c)
target_link_libraries(blank-plugin PRIVATE pyra_headers)
set_target_properties(blank-plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(effect-fixture OBJECT fixture.c)
target_include_directories(effect-fixture PUBLIC ../base)
target_compile_definitions(effect-fixture PUBLIC
    BLANK_PLUGIN="$<TARGET_FILE:blank-plugin>" OTHER_LIBRARY="${pkgcfg_lib_CMOCKA_cmocka}")
target_link_libraries(effect-fixture PUBLIC pyra_effect PkgConfig::CMOCKA)
add_dependencies(effect-fixture blank-plugin)

foreach(subject loader catalog chain)
    pyra_add_test(effect-${subject} SOURCES ${subject}.c USES effect-fixture pyra_effect pyra_base)
endforeach()
