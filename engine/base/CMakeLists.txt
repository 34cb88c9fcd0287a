set(helpers failure.c histogram.c resources.c thread.c)

pyra_add_part(pyra_base
    SOURCES ${helpers} fork.c format.c home.c image.c mapping.c status.c
    USES pyra_kernel_headers Threads::Threads ${CMAKE_DL_LIBS})

# What the library does not export, and its clients would otherwise write again.
pyra_add_client_part(pyra_helpers SOURCES ${helpers} USES Threads::Threads)

set_source_files_properties(home.c PROPERTIES COMPILE_DEFINITIONS
    "LIBDIR_FROM_BINDIR=\"${PYRAPIPE_LIBDIR_FROM_BINDIR}\";CONFIGURED_LIBDIR=\"${CMAKE_INSTALL_FULL_LIBDIR}\"")
