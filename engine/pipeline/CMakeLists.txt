pyra_add_part(pyra_pipeline
    SOURCES assembly.c backlog.c calibrate.c calls.c config.c controls.c copies.c device_frame.c
            drills.c engine.c flow.c host_frame.c hub.c in_place.c lifecycle.c loop.c
            reconfigure.c sharing.c statistics.c streaming.c
    USES pyra_supervisor)
