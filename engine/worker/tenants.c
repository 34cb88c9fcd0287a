#include "tenants.h"

#include "descriptor.h"
#include "failure.h"
#include "protocol.h"
#include "serve.h"
#include "thread.h"

#include <stdlib.h>
#include <sys/queue.h>

typedef struct tenant {
    int socket;
    atomic_bool is_setting_up;
    LIST_ENTRY(tenant) link;
} tenant;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, tenant) tenants;

static void *serve_tenant(void *argument)
{
    tenant *self = argument;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&tenants, self, link);
    pthread_mutex_unlock(&lock);
    serve(&(serve_options){
        .socket = self->socket, .is_tenant = true, .is_setting_up = &self->is_setting_up});
    pthread_mutex_lock(&lock);
    LIST_REMOVE(self, link);
    pthread_mutex_unlock(&lock);
    hang_up(self->socket);
    free(self);
    return NULL;
}

static pyra_status start_tenant(int socket, pyra_error *error)
{
    tenant *self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY(error, sizeof *self, "a runner");
    self->socket = socket;
    pthread_t thread;
    const pyra_status status = thread_start(&thread, "pyra-serve", serve_tenant, self, error);
    if (status == PYRA_OK)
        pthread_detach(thread);
    else
        free(self);
    return status;
}

void tenants_add(int socket)
{
    pyra_error error;
    const pyra_status status = start_tenant(socket, &error);
    if (status == PYRA_OK)
        return;
    answer_send_failure(socket, status, &error);
    hang_up(socket);
}

void tenants_beat(void)
{
    pthread_mutex_lock(&lock);
    for (const tenant *each = LIST_FIRST(&tenants); each; each = LIST_NEXT(each, link))
        if (each->is_setting_up)
            answer_send(each->socket, (runner_answer){.kind = ANSWER_ALIVE}, NULL);
    pthread_mutex_unlock(&lock);
}
