pyra_add_part(pyra_effect
    SOURCES catalog.c chain.c loader.c parameter.c
    USES pyra_base m)
