#include "vaults.h"

#include "thread.h"

#include <unistd.h>

uint32_t vaults_add(vault_files *self, int file)
{
    if (self->count == MAX_VAULTS) {
        close(file);
        return NO_VAULT;
    }
    self->at[self->count].file = file;
    return self->at[self->count++].vault = FIRST_VAULT + self->added++;
}

int vaults_find(const vault_files *self, uint32_t vault)
{
    for (int i = 0; i < self->count; i++)
        if (self->at[i].vault == vault)
            return self->at[i].file;
    return -1;
}

static void *close_files(void *argument)
{
    const vault_files *self = argument;
    for (int i = 0; i < self->closing_count; i++)
        close(self->closing[i]);
    return NULL;
}

void vaults_sweep(vault_files *self, const state_heritage *heritage)
{
    if (self->closing_count > 0 && pthread_tryjoin_np(self->closer, NULL) != 0)
        return;
    self->closing_count = 0;
    for (int i = self->count - 1; i >= 0; i--) {
        if (heritage_needs(heritage, self->at[i].vault))
            continue;
        self->closing[self->closing_count++] = self->at[i].file;
        self->at[i] = self->at[--self->count];
    }
    if (self->closing_count > 0 &&
        thread_start(&self->closer, "pyra-free", close_files, self, NULL) != PYRA_OK) {
        close_files(self);
        self->closing_count = 0;
    }
}

void vaults_close(vault_files *self)
{
    if (self->closing_count > 0)
        pthread_join(self->closer, NULL);
    while (self->count > 0)
        close(self->at[--self->count].file);
}
