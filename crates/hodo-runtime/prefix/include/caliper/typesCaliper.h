/* The structs in which C functions hand out objects and text. */
#ifndef TYPESCALIPER_H
#define TYPESCALIPER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct s_cali_SHROUD_capsule_data {
    void *addr;
    int idtor;
} cali_SHROUD_capsule_data;

/* Text: `elem_len` bytes at `addr.ccharp`, and a terminator. Free it with cali_SHROUD_memory_destructor(&a.cxx). */
typedef struct s_cali_SHROUD_array {
    cali_SHROUD_capsule_data cxx;
    union {
        const void *base;
        const char *ccharp;
    } addr;
    int type;
    size_t elem_len;
    size_t size;
    int rank;
    long shape[7];
} cali_SHROUD_array;

void cali_SHROUD_memory_destructor(cali_SHROUD_capsule_data *capsule);

#ifdef __cplusplus
}
#endif

#endif
