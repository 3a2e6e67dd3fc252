/* A value of any attribute type. A variant borrows its text or bytes, which must outlive it. */
#ifndef CALI_CALI_VARIANT_H
#define CALI_CALI_VARIANT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "cali_types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    /* Bits 0 to 7 hold the type. For text and bytes, 8 to 31 hold a hash and 32 to 63 the length. */
    uint64_t type_and_size;
    union {
        uint64_t v_uint;
        bool v_bool;
        double v_double;
        int64_t v_int;
        cali_attr_type v_type;
        void *unmanaged_ptr;
        const void *unmanaged_const_ptr;
    } value;
} cali_variant_t;

#define CALI_VARIANT_TYPE_MASK 0xFF
#define CALI_VARIANT_HASH_MASK 0xFFFFFF00

/* From `size` bytes at `data`. For CALI_TYPE_PTR, `data` itself is the value. */
cali_variant_t cali_make_variant(cali_attr_type type, const void *data, size_t size);
cali_variant_t cali_make_empty_variant(void);
cali_variant_t cali_make_variant_from_bool(bool value);
cali_variant_t cali_make_variant_from_int(int value);
cali_variant_t cali_make_variant_from_int64(int64_t value);
cali_variant_t cali_make_variant_from_uint(uint64_t value);
cali_variant_t cali_make_variant_from_double(double value);
cali_variant_t cali_make_variant_from_string(const char *value);
cali_variant_t cali_make_variant_from_type(cali_attr_type value);
cali_variant_t cali_make_variant_from_ptr(void *value);

bool cali_variant_is_empty(cali_variant_t variant);
cali_attr_type cali_variant_get_type(cali_variant_t variant);
size_t cali_variant_get_size(cali_variant_t variant);
/* The borrowed bytes, or the number inside `*variant`. */
const void *cali_variant_get_data(const cali_variant_t *variant);
/* Null unless the type is CALI_TYPE_PTR. */
void *cali_variant_get_ptr(cali_variant_t variant);

/* A value that has no such form gives zero, and sets `*ok` to false. `ok` may be null. */
int cali_variant_to_int(cali_variant_t variant, bool *ok);
int64_t cali_variant_to_int64(cali_variant_t variant, bool *ok);
uint64_t cali_variant_to_uint(cali_variant_t variant, bool *ok);
double cali_variant_to_double(cali_variant_t variant, bool *ok);
cali_attr_type cali_variant_to_type(cali_variant_t variant, bool *ok);
bool cali_variant_to_bool(cali_variant_t variant, bool *ok);

/* Negative, zero or positive: by type first, and then by value. */
int cali_variant_compare(cali_variant_t left, cali_variant_t right);
bool cali_variant_eq(cali_variant_t left, cali_variant_t right);

/* Packing needs room for 20 bytes, and returns how many it used. Text is packed as its address.
 * Unpacking adds that length to `*used`. `used` and `ok` may be null. */
size_t cali_variant_pack(cali_variant_t variant, unsigned char *buffer);
cali_variant_t cali_variant_unpack(const unsigned char *buffer, size_t *used, bool *ok);

#ifdef __cplusplus
}
#endif

#endif
