/* Fuzzes both directions of the worker protocol through real sockets: mutated requests go to a
 * runner, and mutated answers to the policy. An argument sets the number of rounds. */
#include "policy.h"
#include "rig.h"
#include "serve.h"
#include "sizes.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static uint64_t rounds = 1500, seed = 1;
static workload work;

static size_t roll(size_t sides)
{
    return next_random(&seed) % sides;
}

static void send_mutated(int socket, const void *message, size_t bytes)
{
    static const uint32_t edges[] = {
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, REQUEST_ADD_RUNNER, 0x7fffffff, 0x80000000, ~0U};
    uint8_t packet[2 * sizeof(runner_answer)];
    memset(packet, (int)roll(256), sizeof packet);
    memcpy(packet, message, bytes);
    for (size_t changes = roll(3) ? 0 : 1 + roll(3); changes > 0; changes--) {
        const size_t kind = roll(8);
        if (kind == 0)
            bytes = 1 + roll(sizeof packet);
        else if (kind < 4)
            packet[roll(bytes)] ^= (uint8_t)(1 << roll(8));
        else
            memcpy(packet + roll(10) * 4, &edges[roll(COUNT_OF(edges))], 4);
    }
    assert_int_equal(send(socket, packet, bytes, MSG_NOSIGNAL), bytes);
}

static void a_runner_obeys_or_refuses_any_request(void **state)
{
    (void)state;
    const workload *_Atomic offered = &work;
    uint64_t counts[ANSWER_SAVED + 1] = {0};
    for (uint64_t round = 0; round < rounds; round++) {
        int ends[2];
        assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
        for (int i = 0; i < 8; i++) {
            const uint32_t kind = i == 0    ? REQUEST_SETUP
                                  : roll(8) ? REQUEST_JOB
                                            : REQUEST_CHECK + (uint32_t)roll(4);
            send_mutated(ends[0], &(runner_request){.kind = kind, .verify = 1},
                         sizeof(runner_request));
        }
        shutdown(ends[0], SHUT_WR);
        serve(&(serve_options){.socket = ends[1], .is_cover = true, .work = &offered});
        close(ends[1]);
        runner_answer reply;
        pyra_status status = answer_receive(ends[0], &reply, &(int){0});
        for (; status == PYRA_OK; status = answer_receive(ends[0], &reply, &(int){0}))
            counts[reply.kind]++;
        assert_int_equal(status, PYRA_END);
        close(ends[0]);
    }
    assert_true(counts[ANSWER_DONE] > rounds && counts[ANSWER_FAILED] > rounds / 4);
}

static pyra_status start_nothing(void *user, int index, bool in_process,
                                 const runner_request *setup, pyra_error *error)
{
    (void)user, (void)index, (void)in_process, (void)setup, (void)error;
    return PYRA_OK;
}

static void send_nothing(void *user, int index, const runner_request *message)
{
    (void)user, (void)index, (void)message;
}

static void stop_nothing(void *user, int index)
{
    (void)user, (void)index;
}

static void check_text(void *user, const pyra_event *event)
{
    (void)user;
    assert_in_range(strlen(event->message), 1, 600);
}

/* What the runner should say next, or else something that it might. */
static runner_answer plausible_answer(const policy_stream *stream, int index)
{
    const attempt_queue *queue = &stream->queues[index];
    if (stream->runners[index].state == LIFE_STARTING)
        return (runner_answer){.kind = ANSWER_READY, .elapsed_ns = 1000, .text = "a card"};
    if (queue->count > 0)
        return (runner_answer){.kind = ANSWER_DONE,
                               .frame_number = queue->attempts[0].frame_number};
    return (runner_answer){.kind = ANSWER_FAILED, .status = PYRA_ERROR_DEVICE, .text = "%s%n"};
}

typedef struct fuzzed_engine {
    policy_stream stream;
    frame_slots slots;
    frame_job job;
} fuzzed_engine;

static void keep_busy(fuzzed_engine *self, int64_t now_ns)
{
    policy_stream *stream = &self->stream;
    if (stream_collect(stream))
        slot_release(&self->slots.outputs, self->job.output);
    if (stream->setup.phase == PHASE_DONE && stream->collected == stream->next) {
        self->job = (frame_job){.number = 1, .deadline_ns = now_ns};
        stream_add(stream, &self->job, now_ns);
        policy_dispatch(stream->card, now_ns);
    }
    assert_true(self->slots.outputs.holds[0] <= 1 && self->slots.outputs.holds[1] <= 1);
}

/* The packet that carries an answer. */
static size_t pack(const runner_answer *message, runner_answer *packet)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    assert_true(answer_send(ends[1], *message, message->text));
    const ssize_t bytes = recv(ends[0], packet, sizeof *packet, 0);
    close(ends[0]);
    close(ends[1]);
    return (size_t)bytes;
}

static void fuzz_answers(size_t count)
{
    static policy_card card;
    static fuzzed_engine engines[2];
    const card_rules rules = {.workers = 2,
                              .is_shared = count > 1,
                              .cores = 1,
                              .restarts_per_minute = 6000,
                              .hang_timeout_ns = NS_PER_S};
    card_init(&card, &rules,
              &(policy_actions){start_nothing, send_nothing, stop_nothing, stop_nothing, NULL});
    card.has_opened = true;
    for (fuzzed_engine *each = engines; each < engines + count; each++) {
        each->slots = (frame_slots){.inputs.count = 1, .outputs.count = 3, .shared_outputs = 2};
        const stream_work shape = {
            .slots = &each->slots, .depth = 1, .threads = 1, .start_timeout_ns = NS_PER_S};
        stream_init(&each->stream, &card, NULL, &(event_sink){check_text, NULL});
        each->stream.has_opened = true;
        each->stream.work = shape; /* to go back to */
        policy_set_up(&each->stream, &shape, INHERITS_NONE, 0);
    }
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    uint64_t refused = 0;
    for (int64_t now_ns = 0; now_ns < (int64_t)rounds * NS_PER_S; now_ns += 20 * NS_PER_MS) {
        const int index = (int)roll(RUNNER_COUNT);
        fuzzed_engine *engine = &engines[roll(count)];
        runner_answer message = plausible_answer(&engine->stream, index);
        runner_answer packet;
        send_mutated(ends[1], &packet, pack(&message, &packet));
        if (answer_receive(ends[0], &message, &(int){0}) == PYRA_OK)
            policy_answered(&engine->stream, index, &message, now_ns);
        else
            refused++;
        if (index != COVER && card.workers[index].state == LIFE_STOPPING)
            policy_worker_exited(&card, index, "gone", false, now_ns);
        else if (engine->stream.runners[index].state == LIFE_STOPPING)
            policy_runner_exited(&engine->stream, index, "gone", now_ns);
        policy_advance(&card, now_ns);
        keep_busy(engine, now_ns);
    }
    assert_true(refused > rounds && engines[0].stream.collected > rounds / count);
    close(ends[0]);
    close(ends[1]);
}

static void the_policy_survives_any_answer(void **state)
{
    (void)state;
    fuzz_answers(1);
    fuzz_answers(2);
}

static void readings_follow_any_text(void **state)
{
    (void)state;
    runner_answer sent = {.kind = ANSWER_DONE, .readings.are_known = true}, got;
    for (int step = 0; step < PYRA_MAX_STEPS; step++)
        for (int i = 0; i < PYRA_MAX_READINGS; i++)
            sent.readings.values[step][i] = (float)roll(1000) / 7;
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    char text[sizeof sent.text] = "";
    for (size_t length = 0; length < sizeof text; length++) {
        memset(text, 'x', length);
        assert_true(answer_send(ends[1], sent, text));
        assert_int_equal(answer_receive(ends[0], &got, &(int){0}), PYRA_OK);
        assert_string_equal(got.text, text);
        assert_true(got.readings.are_known);
        assert_memory_equal(got.readings.values, sent.readings.values, sizeof got.readings.values);
    }
    close(ends[0]);
    close(ends[1]);
}

/* A host of any version must be able to read why a worker of this one gives up. */
static void last_words_end_with_their_text(void **state)
{
    (void)state;
    const runner_answer sent = {.kind = ANSWER_FAILED, .status = PYRA_ERROR_DEVICE, .text = "why"};
    assert_int_equal(pack(&sent, &(runner_answer){0}), 32 + sizeof "why");
}

int main(int argc, char **argv)
{
    if (argc > 1)
        rounds = strtoull(argv[1], NULL, 10);
    static effect_chain chain;
    pyra_catalog *catalog = NULL;
    pyra_config config = small_config(PYRA_ISOLATION_NONE, NULL);
    config.verify_every = 1;
    require(pyra_catalog_open(NULL, &catalog, NULL), NULL);
    require(chain_parse(&chain, catalog, NULL, NULL), NULL);
    require(workload_create(&work, &config, &chain, &(workload_extras){0}, NULL), NULL);
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_runner_obeys_or_refuses_any_request),
                                       cmocka_unit_test(the_policy_survives_any_answer),
                                       cmocka_unit_test(readings_follow_any_text),
                                       cmocka_unit_test(last_words_end_with_their_text)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    workload_free(&work);
    pyra_catalog_close(catalog);
    return failures;
}
