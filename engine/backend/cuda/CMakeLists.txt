if(NOT PYRAPIPE_HAS_CUDA)
    pyra_add_part(pyra_cuda SOURCES absent.c USES pyra_backend)
    return()
endif()
pyra_add_part(pyra_cuda
    SOURCES borrowed.c buffer.c checker.c checkpoint.c code.c computation.c cuda_backend.c
            cuda_cells.c device.c device_frames.c graphs.c launch_list.c module.c porter.c program.c
            regulars.c vault.c workspace.c
    USES pyra_backend)
target_include_directories(pyra_cuda SYSTEM PUBLIC ${PYRAPIPE_CUDA_INCLUDE_DIR})
pyra_embed_fatbin(pyra_cuda ${PROJECT_SOURCE_DIR}/kernels/cuda/check_kernels.cu)
