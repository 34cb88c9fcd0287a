#include "sharing.h"

#include "config.h"
#include "failure.h"
#include "fork.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct hub_place {
    hub *hub;
    int users;
    bool is_being_made;
} hub_place;

struct pyra_device {
    uint64_t owner; /* the identity of the process that opened it */
    atomic_int holders;
    pyra_config settings;
    pthread_mutex_t lock;
    pthread_cond_t offered;
    hub_place places[2]; /* CPU workers, and CUDA's: with AUTO, an effect may need the first */
};

pyra_status pyra_device_open(const pyra_device_config *config, pyra_device **device,
                             pyra_error *error)
{
    if (!device)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "pyra_device_open: `device` is NULL");
    *device = NULL;
    pyra_config settings;
    RETURN_IF_FAILED(config_import_device(&settings, config, error));
    *device = malloc(sizeof **device);
    if (!*device)
        return FAIL_MEMORY(error, sizeof **device, "the device");
    **device = (pyra_device){.owner = process_identity(),
                             .holders = 1,
                             .settings = settings,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .offered = PTHREAD_COND_INITIALIZER};
    return PYRA_OK;
}

void pyra_device_close(pyra_device *device)
{
    if (device && device->owner == process_identity() && --device->holders == 0)
        free(device);
}

pyra_status sharing_take_settings(pyra_config *config, pyra_error *error)
{
    const pyra_device *self = config->shared_device;
    if (!self)
        return PYRA_OK;
    if (self->owner != process_identity())
        return FAIL(error, PYRA_ERROR_STATE,
                    "the shared device was opened before a fork and works only in the parent; open "
                    "another in this process");
    return config_take_device(config, &self->settings, error);
}

pyra_device *sharing_keep(pyra_device *self)
{
    if (self)
        self->holders++;
    return self;
}

hub *sharing_find_hub(pyra_device *self, pyra_backend kind)
{
    if (!self)
        return NULL;
    hub_place *place = &self->places[kind == PYRA_BACKEND_CUDA];
    pthread_mutex_lock(&self->lock);
    while (place->is_being_made)
        pthread_cond_wait(&self->offered, &self->lock);
    hub *found = place->hub;
    place->is_being_made = !found;
    place->users += found != NULL;
    pthread_mutex_unlock(&self->lock);
    return found;
}

void sharing_offer_hub(pyra_device *self, pyra_backend kind, hub *made)
{
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->places[kind == PYRA_BACKEND_CUDA] = (hub_place){.hub = made, .users = 1};
    pthread_cond_broadcast(&self->offered);
    pthread_mutex_unlock(&self->lock);
}

static bool let_go(pyra_device *self, const hub *used, bool even_beside_others)
{
    if (!self)
        return true;
    bool is_only_user = true;
    pthread_mutex_lock(&self->lock);
    for (hub_place *place = self->places; place < self->places + COUNT_OF(self->places); place++) {
        if (place->hub != used)
            continue;
        is_only_user = place->users == 1;
        place->users -= even_beside_others;
        if (is_only_user)
            place->hub = NULL;
    }
    pthread_mutex_unlock(&self->lock);
    return is_only_user;
}

bool sharing_claim_hub(pyra_device *self, const hub *used)
{
    return let_go(self, used, false);
}

bool sharing_drop_hub(pyra_device *self, const hub *used)
{
    return let_go(self, used, true);
}
