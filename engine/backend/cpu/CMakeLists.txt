pyra_add_part(pyra_cpu SOURCES cpu_backend.c cpu_cells.c follow.c halved.c schedule.c strip.c tier.c USES pyra_backend)

set(kernels ${PROJECT_SOURCE_DIR}/kernels/cpu)
pyra_add_tiers(pyra_rows tiers ${kernels}/convert_rows.c ${kernels}/filter_rows.c
               ${kernels}/develop_rows.c ${kernels}/motion_rows.c)
foreach(tier IN LISTS tiers)
    target_link_libraries(${tier} PRIVATE pyra_headers)
    set_property(GLOBAL APPEND PROPERTY PYRA_PARTS ${tier})
endforeach()
