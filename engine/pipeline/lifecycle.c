/* Open and close. */
#include "backend.h"
#include "config.h"
#include "descriptor.h"
#include "failure.h"
#include "fork.h"
#include "reconfigure.h"
#include "sharing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static void forward_event(void *user, const pyra_event *event)
{
    const pyra_engine *engine = user;
    union {
        uint8_t zeros[LENT_STRUCT_BYTES];
        pyra_event event;
    } lent = {{0}};
    lent.event = *event;
    lent.event.health = supervisor_health(engine->supervisor);
    engine->config.on_event(engine->config.user, &lent.event);
}

static pyra_status open_gate(gate *way, pyra_error *error)
{
    way->descriptor = above_standard_streams(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    return way->descriptor < 0 ? FAIL_ERRNO(error, errno, "cannot make an eventfd") : PYRA_OK;
}

static bool has_gpu_code(const effect_chain *chain)
{
    for (int step = 0; step < chain->step_count; step++)
        if (!chain->steps[step].plugin->gpu)
            return false;
    return true;
}

static pyra_status enter_hub(pyra_engine *engine, const cuda_wait *wait, pyra_error *error)
{
    hub *shared = engine->hub;
    engine_lock(engine);
    const pyra_status status = supervisor_open(&engine->supervisor, shared->crew, wait,
                                               &engine->events, monotonic_ns(), error);
    if (status == PYRA_OK) {
        engine->neighbour = shared->engines;
        shared->engines = engine;
    }
    const bool must_wait =
        status == PYRA_OK && (wait || supervisor_cuda_failure(engine->supervisor));
    engine_unlock(engine);
    if (must_wait && !has_gpu_code(&engine->assembly->chain))
        return FAIL(error, PYRA_ERROR_BACKEND, "no card could run these effects");
    return status;
}

static void touch_frames(pyra_engine *engine)
{
    const workload *work = &engine->assembly->work;
    engine_unlock(engine);
    if (work->touches_early)
        frame_memory_touch(&work->memory);
    engine_lock(engine);
}

/* The frames are touched beside the setup where the back end is known to work, and else after it.
 */
static pyra_status start_runners(pyra_engine *engine, bool is_first, const cuda_wait *wait,
                                 pyra_error *error)
{
    RETURN_IF_FAILED(enter_hub(engine, wait, error));
    engine_enter_exclusive(engine);
    pyra_status status = reconfigure_begin(engine, engine->assembly, false, error);
    if (status == PYRA_OK && !is_first)
        touch_frames(engine);
    if (status == PYRA_OK)
        status = reconfigure_await(engine, error);
    if (status == PYRA_OK && is_first)
        touch_frames(engine);
    engine_leave_exclusive(engine);
    return status;
}

static pyra_status start_engine(pyra_engine *engine, const cuda_wait *wait, pyra_error *error)
{
    RETURN_IF_FAILED(assembly_open(&engine->assembly, &engine->config, NULL, NULL, error));
    flow_init(&engine->flow, &engine->config, &engine->events);
    engine_use(engine, engine->assembly);
    RETURN_IF_FAILED(open_gate(&engine->acquire_gate, error));
    RETURN_IF_FAILED(open_gate(&engine->receive_gate, error));

    /* Without workers there is nothing to share. */
    pyra_device *device = config_has_workers(&engine->config) ? engine->device : NULL;
    engine->hub = sharing_find_hub(device, engine->config.backend);
    const bool is_first = !engine->hub;
    pyra_status status = is_first ? hub_open(&engine->hub, &engine->config, device != NULL, wait,
                                             engines_turn, error)
                                  : PYRA_OK;
    if (status == PYRA_OK)
        status = start_runners(engine, is_first, wait, error);
    if (is_first)
        sharing_offer_hub(device, engine->config.backend, status == PYRA_OK ? engine->hub : NULL);
    return status;
}

static pyra_status open_on(pyra_backend kind, const pyra_config *config, const cuda_wait *wait,
                           pyra_engine **opened, pyra_error *error)
{
    pyra_engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        return FAIL_MEMORY(error, sizeof *engine, "the engine");
    engine->exclusive_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    engine->can_go_on = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    engine->acquire_gate = engine->receive_gate =
        (gate){PTHREAD_COND_INITIALIZER, .descriptor = -1};
    engine->owner = process_identity();
    engine->device = sharing_keep(config->shared_device);
    engine->events = (event_sink){config->on_event ? forward_event : NULL, engine};
    engine->config = *config;
    engine->config.shared_device = NULL;
    engine->config.backend = kind;
    engine->config.no_standby |= config->isolation == PYRA_ISOLATION_NONE;
    engine->isolates_cpu = config->isolation == PYRA_ISOLATION_PROCESS;
    /* A cuInit that has failed may go on failing in its process, so only new ones try again. */
    if (config->isolation == PYRA_ISOLATION_DEFAULT || wait)
        engine->config.isolation =
            kind == PYRA_BACKEND_CUDA ? PYRA_ISOLATION_PROCESS : PYRA_ISOLATION_NONE;

    const pyra_status status = start_engine(engine, wait, error);
    if (status == PYRA_OK)
        *opened = engine;
    else
        pyra_close(engine);
    return status;
}

static void announce(pyra_engine *engine, const pyra_config *asked, const char *cuda_failure)
{
    engine_lock(engine);
    pyra_stats stats;
    supervisor_report(engine->supervisor, &stats);
    const char *earlier_failure = supervisor_cuda_failure(engine->supervisor);
    if (!cuda_failure[0] && earlier_failure) /* of another engine on the same device */
        cuda_failure = earlier_failure;
    if (cuda_failure[0]) /* which is all that the reason would say */
        stats.health_reason[0] = '\0';
    const char *reason = asked->backend != PYRA_BACKEND_AUTO ? "as asked"
                         : cuda_failure[0]                   ? "because CUDA cannot be used: "
                                                             : "because a card is there";
    emit_event(&engine->events, (pyra_event){.kind = PYRA_EVENT_BACKEND},
               "running on %s (%s%s) %s%s%s%s",
               stats.backend == PYRA_BACKEND_CUDA ? "CUDA" : "the CPU", stats.hardware,
               stats.isolation == PYRA_ISOLATION_PROCESS ? ", in a worker process" : "", reason,
               cuda_failure, stats.health_reason[0] ? "; " : "", stats.health_reason);
    engine_unlock(engine);
}

/* A card may yet come, or get room, where there is a driver. */
static pyra_status open_on_either(const pyra_config *config, pyra_engine **engine,
                                  pyra_error *cuda_failure, pyra_error *error)
{
    pyra_status status = open_on(PYRA_BACKEND_CUDA, config, NULL, engine, cuda_failure);
    const cuda_wait wait = {cuda_failure->message, config->isolation == PYRA_ISOLATION_PROCESS};
    if ((status == PYRA_ERROR_BACKEND || status == PYRA_ERROR_MEMORY) && cuda_driver_exists())
        status = open_on(PYRA_BACKEND_CUDA, config, &wait, engine, NULL);
    return status == PYRA_OK ? status : open_on(PYRA_BACKEND_CPU, config, NULL, engine, error);
}

static pyra_status choose_and_open(const pyra_config *config, pyra_engine **engine,
                                   pyra_error *error)
{
    pyra_error cuda_failure = {""};
    const pyra_status status = config->backend == PYRA_BACKEND_AUTO
                                   ? open_on_either(config, engine, &cuda_failure, error)
                                   : open_on(config->backend, config, NULL, engine, error);
    if (status == PYRA_ERROR_BACKEND && config->backend == PYRA_BACKEND_CUDA && error)
        describe_failure(error, "CUDA cannot be used: %s", error->message);
    if (status == PYRA_OK)
        announce(*engine, config, cuda_failure.message);
    return status;
}

pyra_status pyra_open(const pyra_config *config, pyra_engine **engine, pyra_error *error)
{
    if (!engine)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "pyra_open: `engine` is NULL");
    *engine = NULL;
    pyra_config complete;
    RETURN_IF_FAILED(config_import(&complete, config, error));
    RETURN_IF_FAILED(sharing_take_settings(&complete, error));
    RETURN_IF_FAILED(config_complete(&complete, error));

    /* In a daemon that has closed its standard streams, the GPU driver's descriptors would take
     * their numbers. Another thread may reopen a stream meanwhile, and that one is the host's. */
    int stand_ins[STDERR_FILENO + 1];
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        stand_ins[stream] = fcntl(stream, F_GETFD) < 0 ? open("/", O_PATH | O_CLOEXEC) : -1;
    const pyra_status status = choose_and_open(&complete, engine, error);
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        if (stand_ins[stream] >= 0 && fcntl(stand_ins[stream], F_GETFL) == O_PATH)
            close(stand_ins[stream]);
    return status;
}

static void await_leaving(pyra_engine *engine)
{
    const int64_t now_ns = monotonic_ns();
    engine_advance(engine, now_ns);
    while (!supervisor_has_left(engine->supervisor) &&
           engine_wait(engine, &engine->can_go_on, now_ns + CLOSE_TIMEOUT_NS))
        continue;
}

/* While the hub goes on for other engines. */
static void leave_hub(pyra_engine *engine)
{
    engine_lock(engine);
    supervisor_leave(engine->supervisor, monotonic_ns());
    await_leaving(engine);
    if (supervisor_evict(engine->supervisor, monotonic_ns()))
        await_leaving(engine);
    while (supervisor_has_cover(engine->supervisor))
        engine_wait(engine, &engine->can_go_on, NEVER_NS);
    supervisor_close(engine->supervisor);
    pyra_engine **place = &engine->hub->engines;
    while (*place != engine)
        place = &(*place)->neighbour;
    *place = engine->neighbour;
    engine_unlock(engine);
}

/* True where nobody else uses the hub. */
static bool end_runners(pyra_engine *engine)
{
    engine_lock(engine);
    engine->is_closing = true;
    engine_unlock(engine);
    const bool is_last = sharing_claim_hub(engine->device, engine->hub);
    if (is_last)
        hub_stop(engine->hub);
    else if (engine->supervisor)
        leave_hub(engine);
    return is_last;
}

void pyra_close(pyra_engine *engine)
{
    if (engine_admit(engine, __func__, NULL) != PYRA_OK)
        return;
    const bool is_last = engine->hub && end_runners(engine);
    assembly_close(engine->assembly);
    if (is_last || (engine->hub && sharing_drop_hub(engine->device, engine->hub)))
        hub_close(engine->hub);
    pyra_device_close(engine->device);
    close_descriptor(engine->acquire_gate.descriptor);
    close_descriptor(engine->receive_gate.descriptor);
    free(engine);
}
