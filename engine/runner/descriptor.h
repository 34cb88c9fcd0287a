#ifndef ENGINE_RUNNER_DESCRIPTOR_H
#define ENGINE_RUNNER_DESCRIPTOR_H

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

/* Moves a new descriptor off the number of a standard stream that the host has closed and may still
 * print to. After a failure it is closed, and the result is -1 with errno set. */
static inline int above_standard_streams(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), code = errno;
    close(descriptor);
    errno = code;
    return moved;
}

/* -1 is fine. */
static inline void close_descriptor(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

/* A child that the host has forked may hold a copy, so closing alone would not be noticed. */
static inline void hang_up(int socket)
{
    shutdown(socket, SHUT_RDWR);
    close(socket);
}

#endif
