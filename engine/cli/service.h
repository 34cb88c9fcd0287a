/* Tells systemd, through $NOTIFY_SOCKET, that frames are flowing. Without that it does nothing. */
#ifndef ENGINE_CLI_SERVICE_H
#define ENGINE_CLI_SERVICE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef struct service {
    int socket;
    struct sockaddr_un address;
    socklen_t address_bytes; /* 0: there is no manager */
    bool has_watchdog, is_ready;
    int64_t interval_ns, sent_ns;
    uint64_t frames_told;
} service;

void service_open(service *self);
void service_close(service *self);

/* Readiness follows the first frame, and each ping at least one more. */
void service_report(service *self, int64_t time_ns, uint64_t frames_written, const char *status);
void service_announce_stop(service *self);

#endif
