add_executable(bench-cpu cpu.c)
target_link_libraries(bench-cpu PRIVATE pyra_effect_rig)

if(PYRAPIPE_HAS_CUDA)
    add_executable(bench-device device.c)
    target_link_libraries(bench-device PRIVATE pyra_effect_rig)
endif()
