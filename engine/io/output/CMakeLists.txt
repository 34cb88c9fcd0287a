pyra_add_client_part(pyra_io_output
    SOURCES destination.c negotiate.c picture_output.c resume.c sink.c writer.c
    USES pyra_io_input)
