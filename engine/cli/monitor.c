#include "monitor.h"

#include "console.h"
#include "markup.h"
#include "report.h"
#include "staged_file.h"
#include "text.h"
#include "units.h"
#include "usage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { BEAT_MS = 100 };

#define LIVE_LINE_NS (200 * NS_IN_MS)
#define METRICS_NS NS_IN_S

pyra_status monitor_open(monitor *self, io_context *io, const options *asked, pyra_error *error)
{
    *self = (monitor){.io = io,
                      .beat = io_alarm_on_time(io),
                      .metrics_path = asked->metrics,
                      .metrics_ns = -METRICS_NS};
    if (!self->beat)
        return IO_NO_MEMORY(error);
    io_alarm_after(self->beat, BEAT_MS);
    service_open(&self->service);
    return PYRA_OK;
}

void monitor_close(monitor *self)
{
    io_alarm_close(self->beat);
    service_close(&self->service);
}

bool monitor_is_due(const monitor *self)
{
    return io_alarm_has_rung(self->beat);
}

/* Negative where it is unknown. */
static int64_t time_left_ns(const record *run, uint64_t done)
{
    const int64_t duration_ns = run->options->duration_ns;
    if (run->total > 0 && run->total >= done && run->engine.fps > 0)
        return (int64_t)MIN((double)(run->total - done) / run->engine.fps * 1e9, 4e18);
    return duration_ns ? MAX(duration_ns - run->elapsed_ns, 0) : -1;
}

static void describe_progress(const record *run, char *text, size_t capacity)
{
    if (!run->has_engine) {
        text_format(text, capacity, "waiting for the first frame");
        return;
    }
    const uint64_t done = run->frames_out + run->dropped + run->failed;
    char total[32] = "", left[48] = "", health[32] = "", failed[32] = "";
    const int64_t left_ns = time_left_ns(run, done);
    if (run->total > 0)
        text_format(total, sizeof total, "/%" PRIu64, run->total);
    if (left_ns >= 0)
        text_format(left, sizeof left, "  ETA %s", describe_time(left_ns).text);
    if (run->failed > 0)
        text_format(failed, sizeof failed, "  failed %" PRIu64, run->failed);
    if (run->engine.health != PYRA_HEALTH_RUNNING)
        text_format(health, sizeof health, " (%s)", pyra_health_name(run->engine.health));
    text_format(text, capacity,
                "frame %" PRIu64 "%s%s  %.2f fps  latency %.1f ms  late %" PRIu64
                "  dropped %" PRIu64 "%s  %s%s",
                done, total, left, run->engine.fps, to_ms(run->engine.latency_p50_ns), run->late,
                run->dropped, failed, record_backend(run), health);
}

static void save_metrics(uv_work_t *request)
{
    monitor *self = request->data;
    self->metrics_status = staged_save(self->metrics_path, self->metrics_text, self->metrics_bytes,
                                       &self->metrics_error);
}

static void on_metrics_saved(uv_work_t *request, int status)
{
    (void)status;
    monitor *self = request->data;
    free(self->metrics_text);
    self->metrics_text = NULL;
    if (self->metrics_status != PYRA_OK && !self->metrics_were_failing)
        say(SAY_WARNING, "%s", self->metrics_error.message);
    self->metrics_were_failing = self->metrics_status != PYRA_OK;
    self->io->requests_running--;
    io_wake(self->io);
}

static void refresh_metrics(monitor *self, const record *run)
{
    if (!self->metrics_path || self->metrics_text ||
        run->elapsed_ns - self->metrics_ns < METRICS_NS)
        return;
    self->metrics_ns = run->elapsed_ns;
    self->metrics_text = report_render(write_metrics, run, &self->metrics_bytes);
    if (!self->metrics_text)
        return;
    self->request.data = self;
    self->io->requests_running++;
    uv_queue_work(&self->io->loop, &self->request, save_metrics, on_metrics_saved);
}

static void take_sample(monitor *self, record *run)
{
    if (!self->is_sampling) {
        endurance_start(&run->endurance, run->elapsed_ns);
        self->is_sampling = true;
    } else if (endurance_is_due(&run->endurance, run->elapsed_ns)) {
        const gauges readings = usage_read(&run->engine);
        endurance_take_sample(&run->endurance, run->elapsed_ns, &readings);
    }
}

void monitor_beat(monitor *self, record *run)
{
    io_alarm_after(self->beat, BEAT_MS);
    char progress[256];
    describe_progress(run, progress, sizeof progress);
    if (run->elapsed_ns - self->shown_ns >= LIVE_LINE_NS && console_is_live()) {
        console_show(progress);
        self->shown_ns = run->elapsed_ns;
    }
    if (!self->has_announced_stop)
        service_report(&self->service, run->elapsed_ns, run->frames_out, progress);
    refresh_metrics(self, run);
    if (run->has_engine && run->options->reports.count > 0)
        take_sample(self, run);
}

void monitor_announce_stop(monitor *self)
{
    if (!self->has_announced_stop)
        service_announce_stop(&self->service);
    self->has_announced_stop = true;
}

void monitor_finish(monitor *self, const record *run)
{
    console_show("");
    if (!self->has_announced_stop)
        service_report(&self->service, run->elapsed_ns, run->frames_out, "finished");
    monitor_announce_stop(self);
}
