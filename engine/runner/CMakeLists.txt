pyra_add_part(pyra_runner
    SOURCES frame_memory.c known_answer.c ladder.c lanes.c lent_memory.c preface.c protocol.c
            saver.c serve.c station.c workload.c
    USES pyra_backend pyra_effect pyra_base)
