# Sources and sinks for pipe-run. They are no part of the library, and see only its public headers.
find_package(PNG REQUIRED)

add_library(pyra_io STATIC
    arrivals.c backlog.c channel.c context.c destination.c foreign.c frame.c gather.c huffman.c
    input.c negotiate.c pattern.c playlist.c png_codec.c png_fast.c png_jobs.c png_layout.c
    png_sink.c png_source.c png_stream_feed.c reader.c rows.c run_deflate.c scene.c scene_source.c
    selection.c sink.c staged_file.c stream_source.c text.c versions.c watch.c writer.c y4m.c)
target_include_directories(pyra_io PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pyra_io PUBLIC pyrapipe PkgConfig::LIBUV Threads::Threads m PRIVATE PNG::PNG)

# Lets lrintf and sqrtf be single instructions.
set_source_files_properties(scene.c scene_source.c PROPERTIES COMPILE_OPTIONS -fno-math-errno)
