pyra_add_part(pyra_base
    SOURCES failure.c format.c home.c image.c thread.c
    USES Threads::Threads ${CMAKE_DL_LIBS})

set_source_files_properties(home.c PROPERTIES COMPILE_DEFINITIONS
    "LIBDIR_FROM_BINDIR=\"${PYRAPIPE_LIBDIR_FROM_BINDIR}\";CONFIGURED_LIBDIR=\"${CMAKE_INSTALL_FULL_LIBDIR}\"")
