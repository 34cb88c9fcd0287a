pyra_add_part(pyra_backend
    SOURCES color.c host_memory.c layout.c level_plan.c plan.c sheet.c team.c
            cpu/cpu_processor.c cpu/schedule.c cpu/strip.c cpu/tier.c
    USES pyra_effect pyra_base pyra_kernel_headers)

set(kernels ${PROJECT_SOURCE_DIR}/kernels)
pyra_add_tiers(pyra_rows tiers ${kernels}/cpu/convert_rows.c ${kernels}/cpu/filter_rows.c)
foreach(tier IN LISTS tiers)
    target_link_libraries(${tier} PRIVATE pyra_headers)
    set_property(GLOBAL APPEND PROPERTY PYRA_PARTS ${tier})
endforeach()

target_sources(pyra_backend PRIVATE cuda/absent.c)
