/* <pyrapipe/device.h>. A device is its settings, and a place where its engines find each other's
 * hub. Each call here takes NULL for the device of an engine that shares nothing. */
#ifndef ENGINE_PIPELINE_SHARING_H
#define ENGINE_PIPELINE_SHARING_H

#include "hub.h"

#include <pyrapipe/device.h>

/* Gives an engine's config the settings of its device. */
pyra_status sharing_take_settings(pyra_config *config, pyra_error *error);

/* Until one more pyra_device_close. */
pyra_device *sharing_keep(pyra_device *self);

/* The hub for a back end, with one more user. After NULL the caller makes it, and others wait
 * until it offers that, or NULL if it has failed. */
hub *sharing_find_hub(pyra_device *self, pyra_backend kind);
void sharing_offer_hub(pyra_device *self, pyra_backend kind, hub *made);

/* Both are true for the hub's only user, who must close it; nobody finds it any more. Otherwise the
 * first does nothing, and the second takes one user away. */
bool sharing_claim_hub(pyra_device *self, const hub *used);
bool sharing_drop_hub(pyra_device *self, const hub *used);

#endif
