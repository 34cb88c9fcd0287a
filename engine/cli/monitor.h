/* What happens at intervals while frames run: the live line, metrics, systemd and samples. */
#ifndef ENGINE_CLI_MONITOR_H
#define ENGINE_CLI_MONITOR_H

#include "record.h"
#include "service.h"

typedef struct monitor {
    io_context *io;
    io_alarm *beat;
    service service;
    bool is_sampling, has_announced_stop;
    int64_t shown_ns;

    /* Metrics are saved on another thread, one text at a time. */
    const char *metrics_path;
    int64_t metrics_ns;
    uv_work_t request;
    char *metrics_text; /* NULL while none is being saved */
    size_t metrics_bytes;
    pyra_status metrics_status;
    pyra_error metrics_error;
    bool metrics_were_failing;
} monitor;

pyra_status monitor_open(monitor *self, io_context *io, const options *asked, pyra_error *error);
void monitor_close(monitor *self);

bool monitor_is_due(const monitor *self);

void monitor_beat(monitor *self, record *run);
void monitor_announce_stop(monitor *self);

/* Tells systemd of the frames since the last beat, and of the end. */
void monitor_finish(monitor *self, const record *run);

#endif
