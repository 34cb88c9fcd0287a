/* The files of a stream's vaults, by which effect state outlives its worker. */
#ifndef ENGINE_SUPERVISOR_VAULTS_H
#define ENGINE_SUPERVISOR_VAULTS_H

#include "heritage.h"

#include <pthread.h>

#define MAX_VAULTS 8 /* each worker's, the committed state's, and those yet to be closed */

/* It starts as zeros, and does not move. */
typedef struct vault_files {
    uint32_t added;
    int count;
    struct {
        uint32_t vault;
        int file;
    } at[MAX_VAULTS];
    /* The last close frees the memory, and can wait long for the driver. So a thread does that. */
    int closing_count, closing[MAX_VAULTS];
    pthread_t closer;
} vault_files;

uint32_t vaults_add(vault_files *self,
                    int file); /* takes it over. NO_VAULT where there is no room */
int vaults_find(const vault_files *self, uint32_t vault); /* -1 for none */

/* Closes those that are no longer needed. It never waits. */
void vaults_sweep(vault_files *self, const state_heritage *heritage);
void vaults_close(vault_files *self);

static inline bool vaults_are_closed(const vault_files *self)
{
    return self->count + self->closing_count == 0;
}

#endif
