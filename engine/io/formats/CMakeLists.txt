find_package(PNG REQUIRED)

pyra_add_client_part(pyra_io_formats
    SOURCES foreign.c huffman.c jpeg_layout.c orientation.c png_codec.c png_fast.c png_layout.c
            rows.c run_deflate.c survey.c tiff_directory.c tiff_encode.c tiff_samples.c tiff_stack.c
            y4m.c
    USES pyra_io_common PNG::PNG m)

include(CheckSymbolExists)

# Defines HAS_LIB<kind> as 0 or 1, by the option PYRAPIPE_<kind>. Only a library that will do has `symbol`.
function(add_decoder kind source library headers symbol)
    if(PYRAPIPE_${kind})
        find_package(${kind} QUIET)
    endif()
    if(${kind}_FOUND)
        set(CMAKE_REQUIRED_LIBRARIES ${kind}::${kind})
        check_symbol_exists(${symbol} "${headers}" PYRAPIPE_HAS_${symbol})
    endif()
    if(PYRAPIPE_${kind} AND ${kind}_FOUND AND PYRAPIPE_HAS_${symbol})
        target_sources(pyra_io_formats PRIVATE ${source})
        target_link_libraries(pyra_io_formats PUBLIC ${kind}::${kind})
        target_compile_definitions(pyra_io_formats PUBLIC HAS_LIB${kind}=1)
        set(PYRAPIPE_HAS_${kind} ON CACHE INTERNAL "")
        return()
    endif()
    unset(PYRAPIPE_HAS_${symbol} CACHE) # ask again after an upgrade
    if(PYRAPIPE_${kind} STREQUAL "REQUIRED")
        message(FATAL_ERROR "PYRAPIPE_${kind} is REQUIRED, but ${library} was not found")
    elseif(PYRAPIPE_${kind})
        message(STATUS "pipe-run will not read ${kind}: ${library} was not found")
    else()
        message(STATUS "pipe-run will not read ${kind}: PYRAPIPE_${kind} is OFF")
    endif()
    target_compile_definitions(pyra_io_formats PUBLIC HAS_LIB${kind}=0)
    set(PYRAPIPE_HAS_${kind} OFF CACHE INTERNAL "")
endfunction()

add_decoder(TIFF tiff_decode.c "libtiff 4.1 or later (libtiff-dev)" tiffio.h TIFFGetStrileOffset)
add_decoder(JPEG jpeg_decode.c "libjpeg-turbo 2.0 or later (libjpeg-dev)" "stdio.h;jpeglib.h"
            jpeg_read_icc_profile)
