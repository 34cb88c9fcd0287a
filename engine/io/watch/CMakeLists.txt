pyra_add_client_part(pyra_io_watch
    SOURCES arrivals.c backlog.c stragglers.c versions.c watch.c
    USES pyra_io_input)
