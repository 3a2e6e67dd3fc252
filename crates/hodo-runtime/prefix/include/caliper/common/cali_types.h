/* The ids, types and properties of attributes. */
#ifndef CALI_CALI_TYPES_H
#define CALI_CALI_TYPES_H

#include <stddef.h>
#include <stdint.h>

/* Marks the functions that run often: calling through the global offset table saves a jump. */
#if defined(__has_attribute)
#if __has_attribute(noplt)
#define CALI_HOT __attribute__((noplt))
#endif
#endif
#ifndef CALI_HOT
#define CALI_HOT
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef uint64_t cali_id_t;

#define CALI_INV_ID 0xFFFFFFFFFFFFFFFF

typedef enum {
    CALI_TYPE_INV = 0, /* no value */
    CALI_TYPE_USR = 1, /* opaque bytes */
    CALI_TYPE_INT = 2,
    CALI_TYPE_UINT = 3,
    CALI_TYPE_STRING = 4,
    CALI_TYPE_ADDR = 5,
    CALI_TYPE_DOUBLE = 6,
    CALI_TYPE_BOOL = 7,
    CALI_TYPE_TYPE = 8, /* one of these numbers */
    CALI_TYPE_PTR = 9
} cali_attr_type;

#define CALI_MAXTYPE CALI_TYPE_PTR

typedef enum {
    CALI_ATTR_DEFAULT = 0,
    CALI_ATTR_ASVALUE = 1, /* only the innermost value counts; for numbers that change often */
    CALI_ATTR_NOMERGE = 2,
    CALI_ATTR_SCOPE_PROCESS = 12, /* all threads share the value */
    CALI_ATTR_SCOPE_THREAD = 20,  /* each thread has its own; the default */
    CALI_ATTR_SCOPE_TASK = 24,
    CALI_ATTR_SKIP_EVENTS = 64,    /* a change is not an event */
    CALI_ATTR_HIDDEN = 128,        /* left out of outputs */
    CALI_ATTR_NESTED = 256,        /* the values are steps of the call path */
    CALI_ATTR_GLOBAL = 512,        /* the value describes the whole run */
    CALI_ATTR_UNALIGNED = 1024,    /* the values need not nest with those of other attributes */
    CALI_ATTR_AGGREGATABLE = 2048, /* the values are a metric */
    /* A configuration can leave out the regions below some level. */
    CALI_ATTR_LEVEL_1 = 0x10000,
    CALI_ATTR_LEVEL_2 = 0x20000,
    CALI_ATTR_LEVEL_3 = 0x30000,
    CALI_ATTR_LEVEL_4 = 0x40000,
    CALI_ATTR_LEVEL_5 = 0x50000,
    CALI_ATTR_LEVEL_6 = 0x60000,
    CALI_ATTR_LEVEL_7 = 0x70000
} cali_attr_properties;

#define CALI_ATTR_LEVEL_0 0x0
#define CALI_ATTR_LEVEL_MASK 0x70000
#define CALI_ATTR_SCOPE_MASK 60

/* Between a type and its name, such as "double". Anything unknown is CALI_TYPE_INV or "inv". */
const char *cali_type2string(cali_attr_type type);
cali_attr_type cali_string2type(const char *name);

/* Between properties and a list such as "nested:level_1". Writing returns the length, or -1 if it does not fit. */
int cali_prop2string(int properties, char *buffer, size_t capacity);
int cali_string2prop(const char *list);

#ifdef __cplusplus
}
#endif

#endif
