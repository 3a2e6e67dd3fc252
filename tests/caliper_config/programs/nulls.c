/* Null pointers and wrong ids. */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <stdio.h>

int main(void) {
    cali_ConfigManager manager;
    cali_config_set(NULL, NULL);
    cali_ConfigManager_add(NULL, NULL);
    cali_ConfigManager_new(&manager);
    cali_ConfigManager_add(&manager, NULL);
    printf("%d ", cali_ConfigManager_error(&manager));
    cali_ConfigManager_error_msg_bufferify(&manager, NULL);
    cali_ConfigManager_delete(&manager);
    cali_ConfigManager_delete(&manager);
    cali_ConfigManager_flush(&manager);
    printf("%d", cali_ConfigManager_error(&manager));
    cali_SHROUD_memory_destructor(NULL);
    cali_delete_configset(NULL);
    cali_delete_channel(cali_create_channel(NULL, 0, NULL));
    cali_channel_flush(99, 0);
    cali_config_set("CALI_LOG_VERBOSITY", "1");
    return 0;
}
