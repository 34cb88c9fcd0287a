# It takes only types from the runners, and calls nothing outside itself but to format text.
pyra_add_part(pyra_policy
    SOURCES blame.c card.c checkpoints.c dispatch.c events.c haste.c health.c heritage.c incidents.c life.c loss.c patience.c
            policy.c roster.c setup.c stream.c turns.c watch.c
    USES pyra_runner)
