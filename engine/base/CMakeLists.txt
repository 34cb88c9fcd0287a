pyra_add_part(pyra_base
    SOURCES failure.c format.c image.c thread.c
    USES Threads::Threads)
