#include "protocol.h"

#include "clock.h"
#include "descriptor.h"
#include "sizes.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The policy multiplies these times, and must not overflow whatever a broken worker says. */
#define MAX_ELAPSED_NS (86400 * NS_PER_S)

typedef union file_passage {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof((frame_files *)0)->at)];
} file_passage;

/* Whether `bytes` from the socket make a message that is safe to act on. */
static bool request_is_valid(const runner_request *message, size_t bytes,
                             const frame_counts *counts)
{
    if (message->kind == REQUEST_SETUP || message->kind == REQUEST_ADD_RUNNER)
        return bytes >= sizeof message->kind;
    if (bytes != sizeof *message)
        return false;
    if (message->kind == REQUEST_ROUSE)
        return true;
    if (!counts)
        return false;
    if (message->kind == REQUEST_CHECK || message->kind == REQUEST_SHED ||
        message->kind == REQUEST_SAVE)
        return true;
    const frame_route *route = &message->route;
    if (route->mode > DEVICE_QUEUED || (uint32_t)route->input > PYRA_MAX_BUFFERS ||
        (uint32_t)route->output > PYRA_MAX_BUFFERS || (uint32_t)route->worker >= BERTH_OUTPUTS)
        return false;
    return (message->kind == REQUEST_JOB || message->kind == REQUEST_PRELOAD) &&
           message->drill <= PYRA_DRILL_ILLEGAL_ADDRESS && message->input >= 0 &&
           message->input < counts->inputs && message->output >= 0 &&
           message->output < counts->shared_outputs + counts->reserve_outputs;
}

#define TAIL_OFFSET offsetof(runner_answer, rung_ns)
#define TAIL_BYTES (sizeof(runner_answer) - TAIL_OFFSET)

/* Whether `bytes` from the socket end after the text and its tail, which goes to its place. */
static bool unpack_answer(runner_answer *message, size_t bytes)
{
    const size_t header_bytes = offsetof(runner_answer, text);
    if (bytes <= header_bytes)
        return false;
    const char *end = memchr(message->text, 0, SMALLER(bytes - header_bytes, sizeof message->text));
    if (!end)
        return false;
    const size_t used_bytes = header_bytes + (size_t)(end - message->text) + 1;
    const size_t tail_bytes = message->kind == ANSWER_FAILED ? 0 : TAIL_BYTES;
    if (bytes != used_bytes + tail_bytes)
        return false;
    memmove((char *)message + TAIL_OFFSET, (char *)message + used_bytes, tail_bytes);
    memset((char *)message + TAIL_OFFSET + tail_bytes, 0, TAIL_BYTES - tail_bytes);
    uint8_t *are_known = (uint8_t *)&message->readings.are_known;
    *are_known = *are_known != 0;
    return true;
}

static bool is_duration(int64_t time_ns)
{
    return time_ns >= 0 && time_ns <= MAX_ELAPSED_NS;
}

static bool answer_is_valid(const runner_answer *message)
{
    bool fits = message->kind == ANSWER_FAILED || message->kind == ANSWER_REFUSED
                    ? message->status < 0 && message->status >= PYRA_ERROR_DEVICE
                    : message->status == PYRA_OK;
    for (int rung = 0; rung < MAX_RUNGS; rung++)
        fits &= is_duration(message->rung_ns[rung]);
    return fits && message->kind >= ANSWER_READY && message->kind <= ANSWER_SAVED &&
           is_duration(message->elapsed_ns) && message->state.cell < MAX_CELLS &&
           message->state.cell_count <= MAX_CELLS &&
           (!message->state.brings_vault || message->state.cell_count >= 2);
}

static bool send_packet(int socket, void *message, size_t bytes, const frame_files *files,
                        int flags)
{
    struct iovec part = {message, bytes};
    struct msghdr packet = {.msg_iov = &part, .msg_iovlen = 1};
    file_passage passage = {.bytes = {0}};
    if (files && files->count) {
        const size_t passed = (size_t)files->count * sizeof *files->at;
        passage.header.cmsg_len = CMSG_LEN(passed);
        passage.header.cmsg_level = SOL_SOCKET;
        passage.header.cmsg_type = SCM_RIGHTS;
        memcpy(passage.bytes + CMSG_LEN(0), files->at, passed);
        packet.msg_control = &passage;
        packet.msg_controllen = CMSG_SPACE(passed);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, flags | MSG_NOSIGNAL)) == (ssize_t)bytes;
}

/* Gives the packet's whole length, or what recvmsg does. */
static ssize_t receive_packet(int socket, void *message, size_t bytes, frame_files *files,
                              int flags)
{
    struct iovec part = {message, bytes};
    file_passage passage = {.bytes = {0}};
    struct msghdr packet = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = &passage,
                            .msg_controllen = sizeof passage};
    const ssize_t length =
        TEMP_FAILURE_RETRY(recvmsg(socket, &packet, flags | MSG_CMSG_CLOEXEC | MSG_TRUNC));
    files->count = 0;
    if (length > 0 && packet.msg_controllen > CMSG_LEN(0) &&
        passage.header.cmsg_type == SCM_RIGHTS) {
        const size_t passed = SMALLER(passage.header.cmsg_len - CMSG_LEN(0), sizeof files->at);
        memcpy(files->at, passage.bytes + CMSG_LEN(0), passed);
        files->count = (int)(passed / sizeof *files->at);
    }
    return length;
}

bool request_send(int socket, const runner_request *message, const frame_files *files)
{
    runner_request copy = *message;
    return send_packet(socket, &copy, sizeof copy, files, MSG_DONTWAIT);
}

pyra_status answer_receive(int socket, runner_answer *message, int *file)
{
    frame_files files;
    *file = -1;
    ssize_t bytes = receive_packet(socket, message, sizeof *message, &files, MSG_DONTWAIT);
    /* A runner that left requests unread is reported once, ahead of its last answers. */
    if (bytes < 0 && errno == ECONNRESET)
        bytes = receive_packet(socket, message, sizeof *message, &files, MSG_DONTWAIT);
    if (bytes <= 0)
        return bytes < 0 && errno == EAGAIN ? PYRA_AGAIN : PYRA_END;
    const bool is_valid = unpack_answer(message, (size_t)bytes) && answer_is_valid(message);
    if (is_valid && message->state.brings_vault && files.count > 0)
        *file = above_standard_streams(files.at[--files.count]);
    message->state.vault = 0;
    while (files.count > 0)
        close(files.at[--files.count]);
    return is_valid ? PYRA_OK : PYRA_ERROR_DEVICE;
}

pyra_status request_receive(int socket, const frame_counts *counts, runner_request *message,
                            frame_files *files)
{
    *message = (runner_request){0};
    const ssize_t bytes = receive_packet(socket, message, sizeof *message, files, 0);
    if (bytes <= 0)
        return PYRA_END;
    return request_is_valid(message, (size_t)bytes, counts) ? PYRA_OK : PYRA_ERROR_ARGUMENT;
}

bool answer_send_with(int socket, runner_answer message, const char *text, int file)
{
    const size_t length = text ? strnlen(text, sizeof message.text - 1) : 0;
    if (text)
        memcpy(message.text, text, length);
    message.text[length] = '\0';
    message.state.brings_vault = file >= 0;
    const size_t used_bytes = offsetof(runner_answer, text) + length + 1;
    const size_t tail_bytes = message.kind == ANSWER_FAILED ? 0 : TAIL_BYTES;
    memmove((char *)&message + used_bytes, (char *)&message + TAIL_OFFSET, tail_bytes);
    return send_packet(socket, &message, used_bytes + tail_bytes, &(frame_files){file >= 0, {file}},
                       0);
}

bool answer_send(int socket, runner_answer message, const char *text)
{
    return answer_send_with(socket, message, text, -1);
}

void answer_send_failure(int socket, pyra_status status, const pyra_error *error)
{
    answer_send(socket, (runner_answer){.kind = ANSWER_FAILED, .status = status}, error->message);
}
