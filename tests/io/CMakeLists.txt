if(NOT TARGET pipe-run)
    return()
endif()

include_directories(../base)
pyra_add_test(io-layouts SOURCES formats/layouts.c USES pyra_io_formats)
pyra_add_test(io-png SOURCES formats/png.c USES pyra_io_formats)
pyra_add_test(io-context SOURCES loop/context.c USES pyra_io_loop -Wl,--wrap=realloc)
pyra_add_test(io-names SOURCES paths/names.c USES pyra_io_paths)
pyra_add_test(io-watch SOURCES watch/watch.c USES pyra_io_watch
              -Wl,--wrap=clock_gettime,--wrap=statx)
pyra_add_pipe_run_tests()

if(PYRAPIPE_HAS_TIFF)
    pyra_add_test(io-single-image SOURCES input/single_image.c USES pyra_io_input)
else()
    pyra_skip_test(io-single-image "it needs libtiff")
endif()

# The first Python that has the peers. Debian's packages serve only /usr/bin/python3.
foreach(python /usr/bin/python3 python3)
    execute_process(COMMAND ${python} -c "import tifffile, PIL" RESULT_VARIABLE lacks ERROR_QUIET)
    if(NOT lacks)
        set(peer_python ${python})
        break()
    endif()
endforeach()
foreach(module formats/tiff_pages formats/jpeg_images input/stacks)
    cmake_path(GET module STEM stem)
    if(NOT peer_python OR NOT PYRAPIPE_HAS_TIFF OR NOT PYRAPIPE_HAS_JPEG)
        pyra_skip_test(pipe-run-${stem} "it needs libtiff, libjpeg, tifffile and Pillow")
        continue()
    endif()
    add_test(NAME pipe-run-${stem} COMMAND ${peer_python} -B
             ${PROJECT_SOURCE_DIR}/tests/harness/harness.py ${CMAKE_CURRENT_SOURCE_DIR}/${module}.py)
    set_tests_properties(pipe-run-${stem} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT
        "PIPE_RUN=$<TARGET_FILE:pipe-run>;SANITIZE=${PYRAPIPE_SANITIZE}")
endforeach()
