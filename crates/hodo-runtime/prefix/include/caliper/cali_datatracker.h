/* Names blocks of memory for the services alloc and allocstats. Without one of them, these do nothing. */
#ifndef CALI_CALI_DATATRACKER_H
#define CALI_CALI_DATATRACKER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void cali_datatracker_track(const void *start, const char *label, size_t size);
void cali_datatracker_track_dimensional(const void *start, const char *label, size_t element_size,
                                        const size_t *extents, size_t rank);
void cali_datatracker_untrack(const void *start);

#ifdef __cplusplus
}
#endif

#define CALI_DATATRACKER_TRACK(pointer, size) cali_datatracker_track(pointer, #pointer, size)
#define CALI_DATATRACKER_TRACK_DIMENSIONAL(pointer, element_size, extents, rank) \
    cali_datatracker_track_dimensional(pointer, #pointer, element_size, extents, rank)
#define CALI_DATATRACKER_UNTRACK(pointer) cali_datatracker_untrack(pointer)

#endif
