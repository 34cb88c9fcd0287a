pyra_add_client_part(pyra_io_input
    SOURCES gaps.c gather.c input.c picture_file.c picture_source.c playlist.c reader.c
            sieve.c single_image.c splitter.c spooler.c stray.c stream_source.c
    USES pyra_io_loop pyra_io_paths pyra_io_scene)
