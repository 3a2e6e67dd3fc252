/* The C ConfigManager, with the config string in its argument. */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <stdio.h>

static void visit(const char *region) {
    CALI_MARK_BEGIN(region);
    CALI_MARK_END(region);
}

int main(int argc, char **argv) {
    cali_ConfigManager manager;
    cali_ConfigManager_new(&manager);
    cali_ConfigManager_set_default_parameter(&manager, "output", "unused");
    cali_ConfigManager_set_default_parameter_for_config(&manager, "runtime-report", "output", "stdout");
    cali_ConfigManager_add(&manager, argc > 1 ? argv[1] : "");
    if (cali_ConfigManager_error(&manager)) {
        cali_SHROUD_array message;
        cali_ConfigManager_error_msg_bufferify(&manager, &message);
        printf("%.*s\n", (int)message.elem_len, message.addr.ccharp);
        cali_SHROUD_memory_destructor(&message.cxx);
        return 0;
    }
    printf("initialized %d\n", cali_is_initialized());
    visit("early");
    cali_ConfigManager_start(&manager);
    CALI_MARK_BEGIN("main");
    visit("first");
    cali_ConfigManager_stop(&manager);
    visit("unseen");
    CALI_MARK_BEGIN("straddling");
    cali_ConfigManager_start(&manager);
    visit("second");
    CALI_MARK_END("straddling");
    visit("first");
    CALI_MARK_END("main");
    cali_ConfigManager_flush(&manager);
    cali_ConfigManager_delete(&manager);
    return 0;
}
