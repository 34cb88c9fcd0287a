find_package(PNG REQUIRED)

pyra_add_client_part(pyra_io_formats
    SOURCES foreign.c huffman.c jpeg_layout.c orientation.c png_codec.c png_fast.c png_layout.c
            rows.c run_deflate.c survey.c tiff_directory.c tiff_encode.c tiff_samples.c tiff_stack.c
            y4m.c
    USES pyra_io_common PNG::PNG m)

# Defines HAS_LIB<kind> as 0 or 1, by the option PYRAPIPE_<kind>.
function(add_decoder kind module package source)
    if(PYRAPIPE_${kind})
        pkg_check_modules(LIB${kind} QUIET IMPORTED_TARGET ${module})
    endif()
    if(PYRAPIPE_${kind} AND LIB${kind}_FOUND)
        target_sources(pyra_io_formats PRIVATE ${source})
        target_link_libraries(pyra_io_formats PUBLIC PkgConfig::LIB${kind})
        target_compile_definitions(pyra_io_formats PUBLIC HAS_LIB${kind}=1)
        set(PYRAPIPE_HAS_${kind} ON CACHE INTERNAL "")
        return()
    endif()
    if(PYRAPIPE_${kind} STREQUAL "REQUIRED")
        message(FATAL_ERROR "PYRAPIPE_${kind} is REQUIRED, but ${module} (${package}) was not found")
    elseif(PYRAPIPE_${kind})
        message(STATUS "pipe-run will not read ${kind}: ${module} (${package}) was not found")
    else()
        message(STATUS "pipe-run will not read ${kind}: PYRAPIPE_${kind} is OFF")
    endif()
    target_compile_definitions(pyra_io_formats PUBLIC HAS_LIB${kind}=0)
    set(PYRAPIPE_HAS_${kind} OFF CACHE INTERNAL "")
endfunction()

add_decoder(TIFF libtiff-4>=4.1 libtiff-dev tiff_decode.c)
add_decoder(JPEG libjpeg>=2.0 libjpeg-dev jpeg_decode.c)
