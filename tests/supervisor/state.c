/* Effect state through the faults of real workers, against a run that had none. With "gpu" it has
 * no device fault: those are in bench-faults, which measures their cost. */
#include "cells.h"
#include "engine.h"
#include "rig.h"

#ifdef HAS_CUDA
#include "vault.h"
#endif

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define FRAMES 60

static pyra_config hardware;
static const char *const chains[] = {"denoise", "clean display"};

static pyra_config config_for(const char *effects)
{
    pyra_config config = hardware;
    config.width = 131;
    config.height = 77;
    config.format = strcmp(effects, "denoise") == 0 ? PYRA_FORMAT_NV12 : PYRA_FORMAT_GRAY16;
    config.effects = effects;
    config.isolation = PYRA_ISOLATION_PROCESS;
    config.restarts_per_minute = 6000;
    config.hang_timeout_ns = 250 * NS_PER_MS;
    return config;
}

static void expect(pyra_config config, uint64_t count, uint64_t *hashes)
{
    config.isolation = PYRA_ISOLATION_NONE;
    config.deadline_ns = 0;
    config.shared_device = NULL;
    pyra_engine *engine = open_engine(&config);
    hash_stream(engine, count, hashes);
    pyra_close(engine);
}

typedef struct trial {
    pyra_engine *engine;
    uint64_t hashes[FRAMES];
    pid_t stopped;
} trial;

static void signal_workers(trial *run, int count, int signal)
{
    assert_eventually(stats_of(run->engine).worker_count == 2);
    const pyra_stats stats = stats_of(run->engine);
    for (int i = 0; i < SMALLER(count, stats.worker_count); i++)
        kill(stats.worker_pids[i], signal);
    run->stopped = signal == SIGSTOP ? stats.worker_pids[0] : 0;
}

/* Other frames are under way at each of these. */
static void check_and_strike(void *user, const pyra_frame *frame)
{
    trial *run = user;
    if (hash_image(frame->image) != run->hashes[frame->tag] ||
        frame->flags & PYRA_FRAME_STATE_RESTARTED)
        fail_msg("frame %d, with flags %x, has another state", (int)frame->tag, frame->flags);
    if (frame->tag == 20 || frame->tag == 30)
        signal_workers(run, 1, SIGSTOP);
    if (frame->tag == 29 && run->stopped) /* it goes on with frames that it has lost */
        kill(run->stopped, SIGCONT);
    if (frame->tag == 40)
        signal_workers(run, 2, SIGKILL);
}

/* With a deadline the cover steps in, and CPU workers give it their very bits. */
static void no_fault_of_a_worker_shows_in_the_picture(void **state)
{
    (void)state;
    const bool on_cpu = hardware.backend == PYRA_BACKEND_CPU;
    for (int variant = 0; variant < (on_cpu ? 4 : 2); variant++) {
        pyra_config config = config_for(chains[variant % 2]);
        config.deadline_ns = variant / 2 * 20 * NS_PER_MS;
        config.verify_every = variant % 3 ? 0 : 4;
        trial run = {0};
        expect(config, FRAMES, run.hashes);
        run.engine = open_engine(&config);
        require(pyra_inject(run.engine, PYRA_DRILL_KILL, 6, 0, NULL), NULL);
        require(pyra_inject(run.engine, on_cpu ? PYRA_DRILL_HANG : PYRA_DRILL_KILL, 13, 0, NULL),
                NULL);
        stream_frames(run.engine, FRAMES, &(frame_handlers){fill_numbered, check_and_strike, &run});
        assert_eventually(stats_of(run.engine).recoveries >= 3);
        pyra_close(run.engine);
    }
}

/* The back ends lay out the same state, but only the CPU keeps halos beside its rows. */
static void state_goes_to_the_cover_and_back(void **state)
{
    (void)state;
    for (size_t chain = 0; chain < COUNT_OF(chains); chain++) {
        pyra_config config = config_for(chains[chain]);
        config.hang_timeout_ns = 60 * NS_PER_S;
        config.deadline_ns = 200 * NS_PER_MS;
        config.verify_every = 1;
        pyra_engine *calm = open_engine(&config), *engine = open_engine(&config);
        const pyra_stats workers = stats_of(engine);
        uint32_t flags = 0;
        for (uint64_t tag = 0; tag < 24; tag++) {
            for (int i = 0; i < workers.worker_count; i++)
                signal_worker(workers.worker_pids[i], tag == 8 || tag == 9 ? SIGSTOP : SIGCONT);
            const uint64_t checkpoints = stats_of(engine).checkpoints;
            submit_frame(calm, tag);
            submit_frame(engine, tag);
            pyra_frame *expected = receive_frame(calm), *frame = receive_frame(engine);
            flags = frame->flags;
            assert_false(flags & PYRA_FRAME_STATE_RESTARTED);
            assert_true(tag != 8 || flags & PYRA_FRAME_ON_CPU);
            assert_true(largest_difference(frame->image, expected->image) <= (chain ? 257 : 1));
            pyra_release(calm, expected);
            pyra_release(engine, frame);
            if (tag == 7 && hardware.backend == PYRA_BACKEND_CUDA)
                assert_eventually(stats_of(engine).checkpoints > checkpoints);
            sleep_ms(15); /* longer than a checkpoint and the rest after it */
        }
        assert_int_equal(!(flags & PYRA_FRAME_ON_CPU), hardware.backend == PYRA_BACKEND_CUDA);
        assert_int_equal(stats_of(engine).mismatches, 0);
        pyra_close(engine);
        pyra_close(calm);
    }
}

typedef enum garbage { RANDOM_FLOATS, ZEROS, ONE_NAN, GARBAGE_KINDS } garbage;

static void spoil(uint8_t *cell, const frame_plan *plan, garbage kind)
{
    const size_t bytes = cell_bytes(plan);
    uint64_t seed = 1;
    if (kind == ZEROS)
        memset(cell, 0, bytes);
    for (size_t i = 0; kind == RANDOM_FLOATS && i < cell_seal_offset_bytes(plan) / sizeof(float);
         i++)
        ((float *)cell)[i] = (float)(next_random(&seed) % 256) / 256;
    const pyra_seal seal = cell_seal(plan);
    const uint64_t chunk =
        seal.planes[0].first + (seal.planes[0].first % seal.sampled[0].step == 0);
    if (kind == ONE_NAN) /* where the seal does not look */
        memset(cell + chunk * PYRA_SEAL_CHUNK_BYTES, 0xff, sizeof(float));
}

#ifdef HAS_CUDA
static pyra_status spoil_on_card(const cuda_device *device, const frame_plan *plan, int file,
                                 state_place place, garbage kind)
{
    pyra_error *error = NULL;
    const size_t bytes = cell_bytes(plan);
    cuda_vault vault;
    assert_true(vault_attach(&vault, device, place.cell_count * bytes, file));
    const CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, device->handle},
                                    CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUDA_TRY(cuMemSetAccess, vault.address, vault.bytes, &access, 1);
    uint8_t *copy = test_malloc(bytes);
    CUDA_TRY(cuMemcpyDtoHAsync, copy, vault.address + place.cell * bytes, bytes, NULL);
    CUDA_TRY(cuStreamSynchronize, NULL);
    spoil(copy, plan, kind);
    CUDA_TRY(cuMemcpyHtoDAsync, vault.address + place.cell * bytes, copy, bytes, NULL);
    CUDA_TRY(cuStreamSynchronize, NULL);
    test_free(copy);
    vault_close(&vault, device);
    return PYRA_OK;
}
#endif

/* Through the host's own file of the vault, as a kernel gone wrong would through its pointer. */
static void spoil_committed_state(pyra_engine *engine, garbage kind)
{
    engine_lock(engine);
    const frame_plan *plan = &engine->assembly->work.plan;
    const state_place place = engine->supervisor->stream.heritage.committed;
    const int file = vaults_find(&engine->supervisor->vaults, place.vault);
    engine_unlock(engine);
    assert_true(file >= 0);
    if (!place.on_cuda) {
        const size_t bytes = place.cell_count * cell_bytes(plan);
        uint8_t *vault = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        assert_true(vault != MAP_FAILED);
        spoil(vault + place.cell * cell_bytes(plan), plan, kind);
        munmap(vault, bytes);
        return;
    }
#ifdef HAS_CUDA
    static cuda_device device;
    if (!device.context)
        require(cuda_device_open(&device, 0, NULL), NULL);
    require(IN_CONTEXT(&device, NULL, spoil_on_card(&device, plan, file, place, kind)), NULL);
#endif
}

static void state_that_was_scribbled_on_restarts(void **state)
{
    (void)state;
    for (size_t chain = 0; chain < COUNT_OF(chains); chain++) {
        const pyra_config config = config_for(chains[chain]);
        uint64_t fresh_hash;
        expect(config, 1, &fresh_hash);
        pyra_engine *engine = open_engine(&config);
        for (garbage kind = 0; kind < GARBAGE_KINDS; kind++) {
            stream_frames(engine, 3, &(frame_handlers){.fill = fill_numbered});
            assert_eventually(stats_of(engine).worker_count == 2);
            spoil_committed_state(engine, kind);
            require(pyra_inject(engine, PYRA_DRILL_KILL, 0, 0, NULL), NULL);
            submit_frame(engine, 0);
            pyra_frame *frame = receive_frame(engine);
            assert_true(frame->flags & PYRA_FRAME_STATE_RESTARTED);
            assert_true(hash_image(frame->image) == fresh_hash);
            pyra_release(engine, frame);
        }
        pyra_close(engine);
    }
}

static void the_host_keeps_no_vault_that_it_does_not_need(void **state)
{
    (void)state;
    const census before = take_census();
    const pyra_config config = config_for("denoise");
    pyra_engine *engine = open_engine(&config);
    const int descriptors = take_census().descriptors;
    for (uint64_t kills = 1; kills <= 2 * MAX_VAULTS; kills++) {
        require(pyra_inject(engine, PYRA_DRILL_KILL, 0, 0, NULL), NULL);
        stream_frames(engine, 2, &(frame_handlers){.fill = fill_numbered});
        assert_eventually(stats_of(engine).recoveries == kills &&
                          stats_of(engine).worker_count == 2);
    }
    assert_eventually(take_census().descriptors == descriptors + 1);
    pyra_close(engine);
    assert_nothing_leaked(&before);
}

int main(int argc, char **argv)
{
    if (!choose_hardware(argc, argv, &hardware))
        return 77;
    if (argc > 1)
        cmocka_set_skip_filter("the_host_keeps*"); /* a driver has descriptors of its own */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_fault_of_a_worker_shows_in_the_picture),
        cmocka_unit_test(state_goes_to_the_cover_and_back),
        cmocka_unit_test(state_that_was_scribbled_on_restarts),
        cmocka_unit_test(the_host_keeps_no_vault_that_it_does_not_need),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
