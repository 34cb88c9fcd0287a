# Sources and sinks for pipe-run. They are no part of the library, and see only its public headers.
# A folder uses only folders above it in this list.
add_subdirectory(common)  # messages, memory, what is known of a frame, and what a source is
add_subdirectory(loop)    # waiting for descriptors, time and threads
add_subdirectory(formats) # PNG, TIFF, JPEG, Y4M and raw frames
add_subdirectory(paths)   # names, patterns, and files that appear whole
add_subdirectory(scene)   # the test scene
add_subdirectory(input)   # from the arguments to a source
add_subdirectory(watch)   # a folder as a source
add_subdirectory(output)  # from the argument to a sink

add_library(pyra_io INTERFACE)
target_link_libraries(pyra_io INTERFACE pyra_io_output pyra_io_watch)
