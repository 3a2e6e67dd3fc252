/* The C functions of <caliper/cali.h>, which is the header to include.
 *
 * Each may be called from any thread, also before and after main, and leaves errno alone. Names and values are
 * copied. The first call reads the configuration, except where a note says otherwise.
 */
#ifndef CALI_CALI_FUNCTIONS_H
#define CALI_CALI_FUNCTIONS_H

#include "cali_definitions.h"
#include "caliper-config.h"
#include "common/cali_types.h"
#include "common/cali_variant.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Regions. They nest on one call path per thread; an end names the innermost one. */

CALI_HOT void cali_begin_region(const char *name);
CALI_HOT void cali_end_region(const char *name);
/* A large stage of the program: level 4. */
CALI_HOT void cali_begin_phase(const char *name);
CALI_HOT void cali_end_phase(const char *name);
/* A stretch of communication: level 1. */
CALI_HOT void cali_begin_comm_region(const char *name);
CALI_HOT void cali_end_comm_region(const char *name);

/* The innermost name on the call path, which stays valid for good, or `fallback`. */
const char *cali_get_current_region_or(const char *fallback);

/* ---- Attributes. If the name exists, creating returns that attribute unchanged. */

cali_id_t cali_create_attribute(const char *name, cali_attr_type type, int properties);
/* `keys` and `values` hold `count` facts about the attribute, such as its unit. */
cali_id_t cali_create_attribute_with_metadata(const char *name, cali_attr_type type, int properties, int count,
                                              const cali_id_t keys[], const cali_variant_t values[]);
/* The attribute "iteration#NAME". */
cali_id_t cali_make_loop_iteration_attribute(const char *name);

/* For what does not exist, these give CALI_INV_ID, null, CALI_TYPE_INV and 0. */
cali_id_t cali_find_attribute(const char *name);
const char *cali_attribute_name(cali_id_t attribute);
cali_attr_type cali_attribute_type(cali_id_t attribute);
int cali_attribute_properties(cali_id_t attribute);

/* The ids of the attributes "region", "loop" and "phase". */
extern cali_id_t cali_region_attr_id;
extern cali_id_t cali_loop_attr_id;
extern cali_id_t cali_phase_attr_id;

/* ---- Values. begin adds one, set replaces the latest, end removes it. Each is converted to the attribute's type. */

CALI_HOT void cali_begin(cali_id_t attribute); /* the value true */
CALI_HOT void cali_begin_int(cali_id_t attribute, int value);
CALI_HOT void cali_begin_double(cali_id_t attribute, double value);
CALI_HOT void cali_begin_string(cali_id_t attribute, const char *value);
CALI_HOT void cali_set(cali_id_t attribute, const void *data, size_t size);
CALI_HOT void cali_set_int(cali_id_t attribute, int value);
CALI_HOT void cali_set_double(cali_id_t attribute, double value);
CALI_HOT void cali_set_string(cali_id_t attribute, const char *value);
CALI_HOT void cali_end(cali_id_t attribute);

/* The latest value, or an empty variant. Its text stays valid for good. */
cali_variant_t cali_get(cali_id_t attribute);

/* The same by name. The first value creates the attribute and fixes its type. */
CALI_HOT void cali_begin_byname(const char *name);
CALI_HOT void cali_begin_int_byname(const char *name, int value);
CALI_HOT void cali_begin_double_byname(const char *name, double value);
CALI_HOT void cali_begin_string_byname(const char *name, const char *value);
CALI_HOT void cali_set_int_byname(const char *name, int value);
CALI_HOT void cali_set_double_byname(const char *name, double value);
CALI_HOT void cali_set_string_byname(const char *name, const char *value);
CALI_HOT void cali_end_byname(const char *name);

/* Facts about the run, such as its problem size. */
void cali_set_global_int_byname(const char *name, int value);
void cali_set_global_uint_byname(const char *name, uint64_t value);
void cali_set_global_double_byname(const char *name, double value);
void cali_set_global_string_byname(const char *name, const char *value);

/* ---- Life cycle */

/* Reads the configuration now. */
void cali_init(void);
/* Writes the default channel's output. `options` are of cali_flush_opt. */
void cali_flush(int options);

/* These five do not read the configuration. Settings, such as CALI_CONFIG, count only until it is read. */
int cali_is_initialized(void);
const char *cali_caliper_version(void);
void cali_config_preset(const char *key, const char *value); /* the environment overrides it */
void cali_config_set(const char *key, const char *value);    /* it overrides the environment */
void cali_config_allow_read_env(int allow);

/* ---- Channels: measurements that run side by side, each with its own settings. */

typedef struct _cali_configset_t *cali_configset_t;

/* `pairs` of key and value end with two nulls. It may itself be null. */
cali_configset_t cali_create_configset(const char *pairs[][2]);
void cali_configset_set(cali_configset_t settings, const char *key, const char *value);
void cali_delete_configset(cali_configset_t settings);

/* `flags` are of cali_channel_opt. */
cali_id_t cali_create_channel(const char *name, int flags, cali_configset_t settings);
void cali_delete_channel(cali_id_t channel);
void cali_activate_channel(cali_id_t channel);
void cali_deactivate_channel(cali_id_t channel);
int cali_channel_is_active(cali_id_t channel);
void cali_channel_flush(cali_id_t channel, int options);
cali_variant_t cali_channel_get(cali_id_t channel, cali_id_t attribute);

/* ---- Snapshots: all current values at one instant. `scope` has no effect. */

/* Records one, with `count` more values. */
void cali_push_snapshot(int scope, int count, const cali_id_t attributes[], const cali_variant_t values[]);
void cali_channel_push_snapshot(cali_id_t channel, int scope, int count, const cali_id_t attributes[],
                                const cali_variant_t values[]);

/* Packs one for this process to read later, and returns the length that it needs. If that is more than `capacity`,
 * the buffer gets an empty one. */
size_t cali_channel_pull_snapshot(cali_id_t channel, int scope, size_t capacity, unsigned char *buffer);

/* Gets each value, innermost first, and returns 0 to stop. */
typedef int (*cali_entry_proc_fn)(void *argument, cali_id_t attribute, cali_variant_t value);

/* These read a pulled snapshot, and add its length to `*used` unless that is null. */
void cali_unpack_snapshot(const unsigned char *buffer, size_t *used, cali_entry_proc_fn visit, void *argument);
cali_variant_t cali_find_first_in_snapshot(const unsigned char *buffer, cali_id_t attribute, size_t *used);
void cali_find_all_in_snapshot(const unsigned char *buffer, cali_id_t attribute, size_t *used,
                               cali_entry_proc_fn visit, void *argument);

/* ---- What the macros and C++ classes are built on. Caliper lacks these, so programs should not call them. */

CALI_HOT void cali_ext_begin(cali_id_t attribute, cali_variant_t value);
CALI_HOT void cali_ext_set(cali_id_t attribute, cali_variant_t value);
CALI_HOT void cali_ext_end_innermost_region(void);
/* Returns the loop's iteration attribute. */
CALI_HOT cali_id_t cali_ext_begin_loop(const char *name);
CALI_HOT void cali_ext_end_loop(void);
cali_id_t cali_ext_innermost_attribute(void);
cali_variant_t cali_ext_attribute_metadata(cali_id_t attribute, cali_id_t key);

#ifdef __cplusplus
}
#endif

#endif
