/* pyrapipe: Laplacian-pyramid effects on frames, at a fixed rate, on CUDA or the CPU.
 *
 * One frame at a time:
 *
 *     pyra_config config = {.size = sizeof config, .width = 1920, .height = 1080,
 *                           .format = PYRA_FORMAT_GRAY16, .effects = "detail:gain=2.5"};
 *     pyra_open(&config, &engine, &error);
 *     pyra_process(engine, &input, &output, &error);
 *     pyra_close(engine);
 *
 * Streaming, on frames lent from the engine's pool, so that nothing is copied and frames overlap:
 *
 *     producer                                    consumer
 *     pyra_acquire(engine, timeout, &in, &e);     pyra_receive(engine, timeout, &out, &e);
 *     fill(in->image);                            show(out->image);
 *     pyra_submit(engine, in, &e);                pyra_release(engine, out);
 *     ...                                         ... until PYRA_END
 *     pyra_finish(engine, PYRA_FINISH_ON_TIME);
 *
 * Threads. Any call may come from any thread, at the same time as any other, except that
 * pyra_close must be an engine's last. Engines share nothing but what device.h says. The library
 * never prints, exits or changes how a signal is handled.
 *
 * Fork. An engine works only in the process that opened it. In a child, each call on it does
 * nothing and gives PYRA_ERROR_STATE, or 0 or -1 where it has no status. The child may open its
 * own.
 *
 * Growth. Enums gain values, and some structs gain fields at the end. pyra_config, pyra_stats and
 * pyra_reading_info start with their own size, and zero means default in every other field of a
 * config. In pyra_frame and pyra_event, a field that the running library lacks reads as zero. The
 * other structs of this header, of image.h and of cuda.h never change, nor does the length of an
 * array in any of them.
 */
#ifndef PYRAPIPE_PYRAPIPE_H
#define PYRAPIPE_PYRAPIPE_H

#include <pyrapipe/catalog.h>
#include <pyrapipe/image.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PYRA_VERSION_MAJOR 0
#define PYRA_VERSION_MINOR 2
#define PYRA_VERSION_PATCH 0

/* Of the library that is running, as "major.minor.patch". */
PYRA_API const char *pyra_version(void);

typedef struct pyra_engine pyra_engine;
typedef struct pyra_device pyra_device;

/* With a driver but no usable card, AUTO runs degraded on the CPU, and moves when one comes. */
typedef enum pyra_backend { PYRA_BACKEND_AUTO, PYRA_BACKEND_CUDA, PYRA_BACKEND_CPU } pyra_backend;

/* Only a new process recovers from a CUDA fault, so CUDA runs in a worker process by default. */
typedef enum pyra_isolation {
    PYRA_ISOLATION_DEFAULT, /* a process for CUDA, none for the CPU */
    PYRA_ISOLATION_PROCESS,
    PYRA_ISOLATION_NONE /* in this process until a fault, and in a worker after it */
} pyra_isolation;

typedef enum pyra_health {
    PYRA_HEALTH_RUNNING,
    PYRA_HEALTH_RECOVERING, /* a worker is being replaced; frames go on */
    PYRA_HEALTH_DEGRADED    /* no worker on the chosen back end for now, so the CPU does the work */
} pyra_health;

/* "running", "recovering" or "degraded". */
PYRA_API const char *pyra_health_name(pyra_health health);

typedef enum pyra_filter { PYRA_FILTER_BINOMIAL5, PYRA_FILTER_BINOMIAL3 } pyra_filter;

typedef enum pyra_timing {
    PYRA_TIMING_LIVE,    /* a camera: each frame takes the next free tick */
    PYRA_TIMING_RECORDED /* a file: frame n keeps tick n, and is late if it comes after it */
} pyra_timing;

/* What happens to a frame that is due while the queue is full. A recorded frame is due from its
 * tick on, so reading ahead drops nothing. With a rate, a policy that drops also keeps a live
 * stream fresh: a queue that has not emptied for 0.3 s is cut to its newest or its oldest frame. */
typedef enum pyra_overrun {
    PYRA_OVERRUN_BLOCK,
    PYRA_OVERRUN_DROP_OLDEST,
    PYRA_OVERRUN_DROP_NEWEST
} pyra_overrun;

/* What happens on a tick that has no frame. */
typedef enum pyra_underrun { PYRA_UNDERRUN_SKIP, PYRA_UNDERRUN_REPEAT } pyra_underrun;

/* What happens to a frame that the whole chain could not finish by its deadline. */
typedef enum pyra_if_late {
    PYRA_IF_LATE_EXACT, /* it is late */
    PYRA_IF_LATE_REDUCE /* the CPU makes a cheaper one, with PYRA_FRAME_REDUCED */
} pyra_if_late;

typedef enum pyra_event_kind {
    PYRA_EVENT_BACKEND,  /* which back end was chosen, and why */
    PYRA_EVENT_DROPPED,  /* a frame gave way to the overrun policy */
    PYRA_EVENT_FAILED,   /* a frame could not be computed */
    PYRA_EVENT_BEHIND,   /* the rate is not being kept; once for each spell */
    PYRA_EVENT_INCIDENT, /* a worker was lost or a check failed; once, after the frame is redone */
    PYRA_EVENT_HEALTH    /* health has changed */
} pyra_event_kind;

typedef struct pyra_event {
    pyra_event_kind kind;
    const char *message;
    uint64_t frame_number, tag; /* where it concerns a frame; else 0 */
    pyra_health health;         /* now */
    int64_t resume_ns;          /* of an incident: from the start of its frame to the delivery */
} pyra_event;

/* Runs on a thread of the engine or inside one of its calls, from pyra_open to pyra_close, one
 * event at a time. The engine waits for it: it must return quickly, take no lock that is held
 * around a call to the engine, and call only pyra_get_stats. The event lives until it returns. */
typedef void (*pyra_event_callback)(void *user, const pyra_event *event);

#define PYRA_MAX_QUEUE_FRAMES 256

typedef struct pyra_config {
    size_t size; /* sizeof(pyra_config) */

    /* The frames and the work. pyra_reconfigure can change these. */
    int width, height;
    pyra_format format;
    int bits;                  /* significant low bits of 16-bit samples; default: the format's */
    pyra_format output_format; /* default: `format`, or see pyra_format_developed */
    int output_bits;           /* default: `bits` where the formats are equal, else the format's */
    pyra_range range;          /* needed where YUV meets RGB or grey */
    pyra_matrix matrix;        /* needed where YUV meets RGB */
    int input_count;           /* images for each frame; default: the fewest the effect takes */
    pyra_format input_formats[PYRA_MAX_INPUTS]; /* of each; default: `format`, with `bits` */
    const char *effects;        /* "NAME[:key=value]...", a chain with spaces; default "detail" */
    const char *const *plugins; /* as for pyra_catalog_open */
    int levels;                 /* Gaussian levels, full size included; default: the effect's */
    pyra_filter filter;

    /* Time. Tick n is at t0 + n / rate, where t0 is the first submit. */
    uint32_t rate_num, rate_den; /* frames a second; default: unpaced. rate_den defaults to 1 */
    int64_t deadline_ns;         /* from tick to result; default: two periods, none if unpaced */
    pyra_timing timing;
    pyra_overrun overrun;
    pyra_underrun underrun;
    int queue_frames; /* how many inputs, and how many outputs; default: 8, fewer if huge */

    /* Where the work runs. */
    pyra_backend backend;
    int device;  /* CUDA's index */
    int threads; /* of the CPU back end; default: the cores that affinity and cgroup allow */
    pyra_isolation isolation;

    /* Faults. */
    int no_standby;          /* saves the second worker, its context and its buffers */
    int verify_every;        /* compute every Nth frame twice and compare; default: none */
    int restarts_per_minute; /* of workers, on average; default: 60. Negative: never */
    int64_t hang_timeout_ns; /* default: 500 ms. Frames that usually need more get more */

    pyra_event_callback on_event;
    void *user;

    /* More of the frames and the work, which pyra_reconfigure can change. */
    int has_alpha;   /* a fourth channel is alpha, not padding: what it hides affects nothing */
    int legal_range; /* clamps YUV output to 16...235, and chroma to 16...240, scaled to its bits */

    /* For pyra_reconfigure: the leading steps that are the same effect on the same frames keep
     * their state. Their parameters may differ, but for the fixed ones. */
    int keep_state;
    int reserved; /* 0 */

    /* More that is fixed at the open. */
    pyra_device *shared_device; /* see device.h; default: the engine has workers of its own */
    pyra_if_late if_late;
    int no_checkpoints; /* saves copying effect state to the host; the CPU then covers without it */

    /* The sensor, which pyra_reconfigure can change. These are for the inputs that have `format`,
     * which must be grey or a mosaic. */
    pyra_bayer bayer;       /* grey frames are a mosaic with this pattern */
    int calibrates;         /* makes room for pyra_calibrate */
    float black_level;      /* the sample that becomes 0, while white stays white */
    float white_balance[3]; /* gains for a mosaic's red, green and blue; default: 1 */
} pyra_config;

/* Plans, allocates and, with a rate, warms up, so that the first frame costs no more than any
 * other. Nothing in `config` is needed afterwards but `user`. */
PYRA_API pyra_status pyra_open(const pyra_config *config, pyra_engine **engine, pyra_error *error);

/* Abandons undelivered frames, and ends every loan. NULL is fine. */
PYRA_API void pyra_close(pyra_engine *engine);

/* Changes the frames and the work; other fields are ignored. Ticks and statistics go on, and
 * effect state restarts unless config->keep_state is set. PYRA_AGAIN until every frame has been
 * received and released. After an error the engine runs as it did before. */
PYRA_API pyra_status pyra_reconfigure(pyra_engine *engine, const pyra_config *config,
                                      pyra_error *error);

/* Both change effect number `step` of the chain, from 0, for the frames submitted afterwards.
 * `settings` is "key=value[:key=value]...", and takes effect whole or not at all. */
PYRA_API pyra_status pyra_set(pyra_engine *engine, int step, const char *settings,
                              pyra_error *error);
PYRA_API pyra_status pyra_set_values(pyra_engine *engine, int step, const char *parameter,
                                     const double *values, int count, pyra_error *error);

/* Frames submitted afterwards become (raw - dark) * mean(flat - dark) / (flat - dark), with the
 * mean over the good pixels of each colour. A pixel that is not 0 in `defects`, or no brighter in
 * `flat` than in `dark`, is filled from good neighbours of its colour. Without `dark`, the black
 * level stands for it. A black level also stretches the result by white / (white - black).
 *
 * Each image may be NULL, and each call replaces all three. They have the frames' size and any
 * format of one channel, hold samples on the frames' scale, and are not needed afterwards. Streamed
 * frames go on meanwhile. PYRA_AGAIN while a frame from before the last call has yet to be
 * computed. After that or an error, the calibration is as it was. pyra_reconfigure keeps it while
 * the size, the bits, the pattern and the black level stay. */
PYRA_API pyra_status pyra_calibrate(pyra_engine *engine, const pyra_image *dark,
                                    const pyra_image *flat, const pyra_image *defects,
                                    pyra_error *error);

/* Waits for the frame's tick, and returns when its result is in `output`. That may be `input`; any
 * other may be partly written after PYRA_ERROR_DEVICE. PYRA_ERROR_STATE while streamed frames are
 * in the engine. */
PYRA_API pyra_status pyra_process(pyra_engine *engine, const pyra_image *input,
                                  const pyra_image *output, pyra_error *error);
PYRA_API pyra_status pyra_process_many(pyra_engine *engine, const pyra_image *const *inputs,
                                       int input_count, const pyra_image *output,
                                       pyra_error *error);

enum {
    PYRA_FRAME_LATE = 1 << 0,
    PYRA_FRAME_REPEATED = 1 << 1, /* the last frame again, for an empty tick */
    PYRA_FRAME_ON_CPU = 1 << 2,
    PYRA_FRAME_STATE_RESTARTED = 1 << 3, /* a temporal effect has lost its earlier frames */
    PYRA_FRAME_REPLAYED = 1 << 4,        /* it was started more than once */
    PYRA_FRAME_VERIFIED = 1 << 5,
    PYRA_FRAME_IN_PLACE = 1 << 6, /* it was read from a buffer that pyra_lend was given */
    PYRA_FRAME_REDUCED = 1 << 7   /* steps were left out, or ran at half size, to be on time */
};

/* Lent by the engine. The producer writes the pixels, timestamp and tag, which come back with the
 * result, and may write the delay; everything else, and all of a received frame, is read-only. Rows
 * are 64-byte aligned. */
typedef struct pyra_frame {
    const pyra_image *image;         /* images[0] */
    const pyra_image *const *images; /* an acquired frame has one for each input */
    int image_count;
    uint32_t flags;
    int64_t timestamp_ns;
    uint64_t tag;
    uint64_t number;    /* counts submits and skips, from 1 */
    int64_t latency_ns; /* from the tick, or unpaced the submit, until it was ready */
    int64_t compute_ns; /* the effects alone, without copies */
    /* From the frame's arrival until it was received. A recorded frame arrives at its tick, or
     * unpaced at its submit. A live one arrives this long before its submit: pyra_acquire sets the
     * time that it has waited for room, and a producer that knows the frame's age writes that. */
    int64_t delay_ns;
} pyra_frame;

#define PYRA_FOREVER INT64_C(-1)

/* Lends a frame to fill. PYRA_AGAIN if there is no room within the timeout, which may be 0. */
PYRA_API pyra_status pyra_acquire(pyra_engine *engine, int64_t timeout_ns, pyra_frame **frame,
                                  pyra_error *error);

/* Ends the loan and queues the frame, or with PYRA_END discards it. It never waits. */
PYRA_API pyra_status pyra_submit(pyra_engine *engine, pyra_frame *frame, pyra_error *error);

/* Stands for a frame that the producer could not read: it is counted as failed, and a recorded
 * stream leaves its tick empty. */
PYRA_API pyra_status pyra_skip(pyra_engine *engine, pyra_error *error);

/* Lends the next result, in the order of submission. PYRA_AGAIN if there is none within the
 * timeout; PYRA_END after pyra_finish and the last one. A frame that could not be computed gives
 * an error in its turn, with no loan, and later frames follow. */
PYRA_API pyra_status pyra_receive(pyra_engine *engine, int64_t timeout_ns, pyra_frame **frame,
                                  pyra_error *error);

/* Ends the loan of a received frame, or of an acquired one that will not be submitted. */
PYRA_API void pyra_release(pyra_engine *engine, pyra_frame *frame);

typedef enum pyra_finish_mode {
    PYRA_FINISH_ON_TIME, /* queued frames keep their ticks */
    PYRA_FINISH_NOW      /* they run at once; may follow PYRA_FINISH_ON_TIME */
} pyra_finish_mode;

/* Ends the input: pyra_acquire and pyra_submit answer PYRA_END from now on. */
PYRA_API void pyra_finish(pyra_engine *engine, pyra_finish_mode mode);

/* For poll, epoll or libuv: readable for as long as the call would not answer PYRA_AGAIN. They
 * stay the engine's: do not read or close them. */
PYRA_API int pyra_acquire_descriptor(const pyra_engine *engine);
PYRA_API int pyra_receive_descriptor(const pyra_engine *engine);

typedef enum pyra_drill {
    PYRA_DRILL_NONE,
    PYRA_DRILL_KILL,           /* the worker process dies of SIGKILL */
    PYRA_DRILL_HANG,           /* a kernel runs for 1.5 s, or a CPU worker process never answers */
    PYRA_DRILL_CORRUPT,        /* a bit flips in the upload, a level or the download */
    PYRA_DRILL_TRAP,           /* a real fault on the device: CUDA only */
    PYRA_DRILL_ILLEGAL_ADDRESS /* likewise */
} pyra_drill;

/* "kill", "hang", "corrupt", "trap" or "illegal-address"; NULL for any other value. */
PYRA_API const char *pyra_drill_name(pyra_drill drill);

#define PYRA_MAX_DRILLS 64 /* waiting at one time */

/* Plans a fault for the first attempt at frame `frame_number` (0: the next to be submitted) and,
 * unless `every` is 0, at every so many frames after it. Where two meet, the one planned first
 * happens. PYRA_ERROR_ARGUMENT for a drill that this back end and isolation cannot have. */
PYRA_API pyra_status pyra_inject(pyra_engine *engine, pyra_drill drill, uint64_t frame_number,
                                 uint64_t every, pyra_error *error);

#define PYRA_MAX_WORKERS 4

/* Since open. frames_in = frames_out + dropped + failed + pending. */
typedef struct pyra_stats {
    size_t size; /* sizeof(pyra_stats), set by the caller */
    uint64_t frames_in, frames_out, dropped, failed, pending;
    uint64_t late, repeated;
    uint64_t frames_on_cuda, frames_on_cpu;
    pyra_backend backend; /* in use now */
    int queue_frames;
    double fps; /* from the first delivery to the last, repeats included */
    int64_t latency_p50_ns, latency_p99_ns, latency_max_ns;
    int64_t compute_p50_ns, compute_p99_ns, compute_max_ns;
    uint64_t empty_ticks; /* had no frame, whether or not a repeat filled them */

    uint64_t replayed;   /* delivered with PYRA_FRAME_REPLAYED */
    uint64_t recoveries; /* workers given up for lost */
    uint64_t verified, mismatches;
    pyra_isolation isolation; /* in use now; never the default */
    pyra_health health;
    char health_reason[512]; /* empty while all is well */
    char hardware[320];      /* of `backend`, in words */
    int worker_count;
    int worker_pids[PYRA_MAX_WORKERS]; /* of the processes that are ready, the active one first */
    uint64_t device_used_bytes; /* on the whole card, read every few seconds; 0 without CUDA */

    int64_t delay_p50_ns, delay_p99_ns, delay_max_ns; /* of the frames received, without repeats */

    uint64_t reduced;     /* delivered with PYRA_FRAME_REDUCED */
    uint64_t checkpoints; /* copies of the effect state that have reached the host */
} pyra_stats;

PYRA_API pyra_status pyra_get_stats(pyra_engine *engine, pyra_stats *stats, pyra_error *error);

/* Something that an effect of the chain measures in each frame, such as its noise. */
typedef struct pyra_reading_info {
    size_t size;               /* sizeof(pyra_reading_info), set by the caller */
    int step;                  /* the effect's place in the chain, from 0 */
    char effect[64], name[64]; /* letters, digits, '_' and '-' */
    char help[256];            /* any text, cut where it is longer */
    /* 2^bits - 1 of the first input, which turns the value into its codes. 0 for float frames, and
     * for a reading that is not on the 0...1 scale of samples. */
    double codes_per_unit;
} pyra_reading_info;

/* Lists the chain's readings in the order of its steps, from `index` 0. PYRA_END past the last. */
PYRA_API pyra_status pyra_reading_query(pyra_engine *engine, int index, pyra_reading_info *info,
                                        pyra_error *error);

/* What effect number `step` measured in `frame`, which is on loan from pyra_receive, or with NULL
 * in the latest frame that has finished. PYRA_AGAIN, with `value` as it was, until one has finished
 * since pyra_open, pyra_reconfigure or pyra_cuda_register. It never waits. The name matches in any
 * letter case, and a plugin's value may be infinite or NaN. */
PYRA_API pyra_status pyra_get_reading(pyra_engine *engine, const pyra_frame *frame, int step,
                                      const char *name, double *value, pyra_error *error);

#ifdef __cplusplus
}
#endif
#endif
