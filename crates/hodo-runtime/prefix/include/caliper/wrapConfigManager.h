/* cali::ConfigManager for C. One thread at a time may use a manager. */
#ifndef WRAPCONFIGMANAGER_H
#define WRAPCONFIGMANAGER_H

#include <stdbool.h>

#include "common/cali_types.h"
#include "typesCaliper.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct s_cali_ConfigManager {
    void *addr;
    int idtor;
} cali_ConfigManager;

/* Fills in the caller's struct, and returns it. Deleting a manager writes nothing. */
cali_ConfigManager *cali_ConfigManager_new(cali_ConfigManager *manager);
void cali_ConfigManager_delete(cali_ConfigManager *manager);

/* These affect the config strings that are added later. */
void cali_ConfigManager_set_default_parameter(cali_ConfigManager *manager, const char *option, const char *value);
void cali_ConfigManager_set_default_parameter_for_config(cali_ConfigManager *manager, const char *recipe,
                                                         const char *option, const char *value);
void cali_ConfigManager_add_config_spec(cali_ConfigManager *manager, const char *json);
void cali_ConfigManager_add_option_spec(cali_ConfigManager *manager, const char *json);

void cali_ConfigManager_add(cali_ConfigManager *manager, const char *config);

/* An error stays, and no recipe is added after it. */
bool cali_ConfigManager_error(cali_ConfigManager *manager);
void cali_ConfigManager_error_msg_bufferify(cali_ConfigManager *manager, cali_SHROUD_array *message);

void cali_ConfigManager_start(cali_ConfigManager *manager);
void cali_ConfigManager_stop(cali_ConfigManager *manager);
/* Writes all that was measured so far. */
void cali_ConfigManager_flush(cali_ConfigManager *manager);

/* ---- Only hodo has the rest. In a list, each text has its own terminator. */

void cali_ConfigManager_load(cali_ConfigManager *manager, const char *json_file);
/* Unknown items are no error: `extras` lists each one's name and value. */
void cali_ConfigManager_add_with_extras(cali_ConfigManager *manager, const char *config, cali_SHROUD_array *extras);
/* The message is empty if the string is valid. The manager does not change. */
void cali_ConfigManager_check_bufferify(cali_ConfigManager *manager, const char *config, bool allow_extras,
                                        cali_SHROUD_array *message);
void cali_ConfigManager_available_config_specs_bufferify(cali_ConfigManager *manager, cali_SHROUD_array *names);
void cali_ConfigManager_description_bufferify(cali_ConfigManager *manager, const char *recipe, cali_SHROUD_array *text);
void cali_ConfigManager_documentation_bufferify(cali_ConfigManager *manager, const char *recipe,
                                                cali_SHROUD_array *text);
/* Hands the oldest channel over to the caller, who must delete it. Returns CALI_INV_ID if there is none. */
cali_id_t cali_ConfigManager_take_channel(cali_ConfigManager *manager);

#ifdef __cplusplus
}
#endif

#endif
