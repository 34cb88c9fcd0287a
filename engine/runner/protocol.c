#include "protocol.h"

#include "clock.h"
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
    if (message->kind == REQUEST_CHECK || message->kind == REQUEST_SHED)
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

/* Whether `bytes` from the socket end after the text or after readings, which go to their place. */
static bool unpack_answer(runner_answer *message, size_t bytes)
{
    const size_t header_bytes = offsetof(runner_answer, text);
    if (bytes <= header_bytes)
        return false;
    const char *end = memchr(message->text, 0, SMALLER(bytes - header_bytes, sizeof message->text));
    if (!end)
        return false;
    const size_t used_bytes = header_bytes + (size_t)(end - message->text) + 1;
    chain_readings *readings = &message->readings;
    const bool has_readings =
        message->kind == ANSWER_DONE && bytes == used_bytes + sizeof readings->values;
    if (has_readings)
        memmove(readings->values, (char *)message + used_bytes, sizeof readings->values);
    readings->are_known = has_readings;
    return has_readings || bytes == used_bytes;
}

static bool answer_is_valid(const runner_answer *message)
{
    const bool status_fits = message->kind == ANSWER_FAILED || message->kind == ANSWER_REFUSED
                                 ? message->status < 0 && message->status >= PYRA_ERROR_DEVICE
                                 : message->status == PYRA_OK;
    return message->kind >= ANSWER_READY && message->kind <= ANSWER_ALIVE && status_fits &&
           message->elapsed_ns >= 0 && message->elapsed_ns <= MAX_ELAPSED_NS;
}

bool request_send(int socket, const runner_request *message, const frame_files *files)
{
    runner_request copy = *message;
    struct iovec part = {&copy, sizeof copy};
    struct msghdr packet = {.msg_iov = &part, .msg_iovlen = 1};
    file_passage passage = {.bytes = {0}};
    if (files && files->count) {
        const size_t bytes = (size_t)files->count * sizeof *files->at;
        passage.header.cmsg_len = CMSG_LEN(bytes);
        passage.header.cmsg_level = SOL_SOCKET;
        passage.header.cmsg_type = SCM_RIGHTS;
        memcpy(passage.bytes + CMSG_LEN(0), files->at, bytes);
        packet.msg_control = &passage;
        packet.msg_controllen = CMSG_SPACE(bytes);
    }
    return sendmsg(socket, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) == sizeof copy;
}

pyra_status answer_receive(int socket, runner_answer *message)
{
    ssize_t bytes = recv(socket, message, sizeof *message, MSG_DONTWAIT | MSG_TRUNC);
    /* A runner that left requests unread is reported once, ahead of its last answers. */
    if (bytes < 0 && errno == ECONNRESET)
        bytes = recv(socket, message, sizeof *message, MSG_DONTWAIT | MSG_TRUNC);
    if (bytes < 0 && (errno == EAGAIN || errno == EINTR))
        return PYRA_AGAIN;
    if (bytes <= 0)
        return PYRA_END;
    return unpack_answer(message, (size_t)bytes) && answer_is_valid(message) ? PYRA_OK
                                                                             : PYRA_ERROR_DEVICE;
}

pyra_status request_receive(int socket, const frame_counts *counts, runner_request *message,
                            frame_files *files)
{
    struct iovec part = {message, sizeof *message};
    file_passage passage = {.bytes = {0}};
    struct msghdr packet = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = &passage,
                            .msg_controllen = sizeof passage};
    *message = (runner_request){0};
    files->count = 0;
    const ssize_t bytes =
        TEMP_FAILURE_RETRY(recvmsg(socket, &packet, MSG_CMSG_CLOEXEC | MSG_TRUNC));
    if (bytes <= 0)
        return PYRA_END;
    if (packet.msg_controllen > CMSG_LEN(0) && passage.header.cmsg_type == SCM_RIGHTS) {
        const size_t passed = SMALLER(passage.header.cmsg_len - CMSG_LEN(0), sizeof files->at);
        memcpy(files->at, passage.bytes + CMSG_LEN(0), passed);
        files->count = (int)(passed / sizeof *files->at);
    }
    return request_is_valid(message, (size_t)bytes, counts) ? PYRA_OK : PYRA_ERROR_ARGUMENT;
}

bool answer_send(int socket, runner_answer message, const char *text)
{
    const size_t length = text ? strnlen(text, sizeof message.text - 1) : 0;
    if (text)
        memcpy(message.text, text, length);
    message.text[length] = '\0';
    size_t bytes = offsetof(runner_answer, text) + length + 1;
    if (message.readings.are_known) {
        memmove((char *)&message + bytes, message.readings.values, sizeof message.readings.values);
        bytes += sizeof message.readings.values;
    }
    return TEMP_FAILURE_RETRY(send(socket, &message, bytes, MSG_NOSIGNAL)) == (ssize_t)bytes;
}

void answer_send_failure(int socket, pyra_status status, const pyra_error *error)
{
    answer_send(socket, (runner_answer){.kind = ANSWER_FAILED, .status = status}, error->message);
}
