/* The runners of a worker that engines share. Each has a socket and a thread of its own, so the
 * setup or the jobs of one do not hold up another. */
#ifndef ENGINE_WORKER_TENANTS_H
#define ENGINE_WORKER_TENANTS_H

/* Takes over `socket`, on which it also answers a failure to start. */
void tenants_add(int socket);

/* Sends a heartbeat for each that is in a setup. */
void tenants_beat(void);

#endif
