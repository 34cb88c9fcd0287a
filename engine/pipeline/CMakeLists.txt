pyra_add_part(pyra_pipeline
    SOURCES assembly.c config.c controls.c device_frame.c drills.c engine.c flow.c histogram.c lifecycle.c loop.c
            one_frame.c statistics.c stream.c
    USES pyra_supervisor pyra_runner pyra_backend pyra_effect pyra_base PkgConfig::LIBUV)
