add_library(pyra_effect_rig STATIC
    reference_effects.c reference_picture.c reference_pyramid.c rig.c)
target_include_directories(pyra_effect_rig PUBLIC .)
target_link_libraries(pyra_effect_rig PUBLIC pyra_internal m)
add_dependencies(pyra_effect_rig pyra_plugins pyrapipe)

add_executable(test-effects against_reference.c levels.c main.c properties.c through_api.c)
target_link_libraries(test-effects PRIVATE pyra_effect_rig PkgConfig::CMOCKA)
target_compile_definitions(test-effects PRIVATE
    CASES_FOR_EACH_EFFECT=$<IF:$<BOOL:${PYRAPIPE_SANITIZE}>,30,120>)

set(backends baseline gpu)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND backends avx2 avx512)
endif()
foreach(backend IN LISTS backends)
    add_test(NAME effects-${backend} COMMAND test-effects ${backend})
    set_tests_properties(effects-${backend} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
