/* What hodo's C++ classes for channels stand on. Caliper has none of these functions. */
#ifndef WRAPCHANNEL_H
#define WRAPCHANNEL_H

#include <stdbool.h>
#include <stdint.h>

#include "common/cali_types.h"
#include "typesCaliper.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Forgets what the channel has measured. */
void cali_ext_channel_clear(cali_id_t channel);
/* Adds a global to its output. */
void cali_ext_channel_set_metadata(cali_id_t channel, const char *name, const char *value);
/* Its name, then each variable's name and value, all with terminators. */
void cali_ext_channel_describe(cali_id_t channel, cali_SHROUD_array *texts);
/* The result of a query on its data. `options` are of cali_flush_opt. */
void cali_ext_channel_report(cali_id_t channel, const char *calql, int options, cali_SHROUD_array *report);

/* Whether it has an output for all ranks. If so, MPI_Finalize leaves that to the function below. */
bool cali_ext_channel_make_collective(cali_id_t channel);
/* Reduces it over an MPI_Comm. Rank 0 gets the text in `report`, or, if that is null, writes it. */
void cali_ext_channel_collective_flush(cali_id_t channel, uintptr_t communicator, cali_SHROUD_array *report);

/* A channel for the function below. It does not run yet. */
cali_id_t cali_ext_create_region_profile(void);
/* Entries of a double's bytes and a terminated name. The first two, unnamed, are the time in regions and in all. */
void cali_ext_region_times(cali_id_t channel, bool inclusive, const char *attribute, cali_SHROUD_array *entries);

#ifdef __cplusplus
}
#endif

#endif
