/* What a program learns about events, components and itself. It is built for both versions of PAPI. */
#include "check.h"

static int global = 1;

static void events(void) {
    struct { PAPI_event_info_t info; char after; } out;
    char name[PAPI_MAX_STR_LEN];
    init();
    memset(&out, 0x55, sizeof out);
    OK(PAPI_get_event_info(code_of("task-clock"), &out.info));
    HOLDS(out.after == 0x55 && (&out.after)[-1] == 0);
    HOLDS(!strcmp(out.info.symbol, CLOCK) && !strcmp(out.info.units, "ns") && out.info.long_descr[0]);
    HOLDS(out.info.component_index == 0 && out.info.data_type == PAPI_DATATYPE_INT64);
    OK(PAPI_get_event_info(PAPI_BR_MSP, &out.info));
    HOLDS(out.info.event_type & PAPI_PRESET_BIT_BR && !(out.info.event_type & PAPI_PRESET_BIT_FP));

    int code = PAPI_PRESET_MASK, available = 0, listed = PAPI_query_event(PAPI_L1_DCM) == PAPI_OK;
    do {
        int set = set_of(NULL), opens = PAPI_add_event(set, code) == PAPI_OK;
        OK(PAPI_get_event_info(code, &out.info));
        HOLDS((out.info.count > 0) == opens && (PAPI_query_event(code) == PAPI_OK) == opens);
        OK(PAPI_event_code_to_name(code, name));
        printf("%s %d\n", name, code);
        available += opens;
        OK(PAPI_cleanup_eventset(set));
    } while (PAPI_enum_event(&code, PAPI_ENUM_EVENTS) == PAPI_OK);
    for (code = PAPI_PRESET_MASK; PAPI_enum_event(&code, PAPI_PRESET_ENUM_AVAIL) == PAPI_OK;) listed++;
    IS(listed, available);
    code = PAPI_PRESET_MASK;
    OK(PAPI_enum_event(&code, PAPI_PRESET_ENUM_TLB));
    IS(code, PAPI_TLB_DM);
    IS(PAPI_query_event(PAPI_PRESET_MASK | 127), PAPI_ENOTPRESET);

    int has_faults = 0;
    code = PAPI_NATIVE_MASK;
    for (int status = PAPI_enum_event(&code, PAPI_ENUM_FIRST); status == PAPI_OK; status = PAPI_enum_event(&code, 0)) {
        OK(PAPI_event_code_to_name(code, name));
        IS(code_of(name), code);
        OK(PAPI_cleanup_eventset(set_of(name)));
        has_faults += !strcmp(name, FAULTS);
    }
    IS(has_faults, 1);
}

static void components(void) {
    int net = PAPI_get_component_index("net"), io = PAPI_get_component_index("io");
    const PAPI_component_info_t *early = PAPI_get_component_info(net);
    OK(PAPI_disable_component_by_name("net"));
    setenv("PAPI_DISABLE_COMPONENTS", "stealtime", 1);
    init();
    HOLDS(early->disabled && strstr(early->disabled_reason, "PAPI_disable_component"));
    HOLDS(strstr(PAPI_get_component_info(PAPI_get_component_index("stealtime"))->disabled_reason, "PAPI_DISABLE_"));
    IS(PAPI_query_named_event("net:::lo:rx:bytes"), PAPI_ENOEVNT);
    for (int index = 0; index < PAPI_num_components(); index++) {
        const PAPI_component_info_t *info = PAPI_get_component_info(index);
        HOLDS(info->CmpIdx == index && PAPI_get_component_index(info->name) == index);
        IS(!info->disabled, !info->disabled_reason[0]);
    }
    IS(PAPI_get_component_info(PAPI_num_components()), NULL);
    const PAPI_component_info_t *cpu = PAPI_get_component_info(0);
    HOLDS(!strcmp(cpu->name, "perf_event") && !strcmp(PAPI_get_component_info(1)->name, "perf_event_uncore"));
    HOLDS(cpu->hardware_intr && cpu->kernel_multiplex && cpu->attach && !cpu->attach_must_ptrace && cpu->inherit);
    HOLDS(cpu->num_cntrs > 0 && cpu->num_cntrs == PAPI_num_hwctrs() && cpu->hardware_intr_sig == SIGRTMIN + 2);

    /* One set for each component, running together. */
    int faults = set_of(FAULTS), written = set_of("io:::wchar");
    long long bytes;
    IS(PAPI_get_eventset_component(written), io);
    IS(PAPI_add_named_event(written, CLOCK), PAPI_EINVAL);
    OK(PAPI_start(faults));
    OK(PAPI_start(written));
    IS(write(1, "12345\n", 6), 6);
    OK(PAPI_stop(written, &bytes));
    IS(bytes, 6);
}

static void program(void) {
    init();
    const PAPI_exe_info_t *exe = PAPI_get_executable_info();
    HOLDS(!strcmp(exe->address_info.name, "asking") && exe->fullname[0] == '/');
    HOLDS((size_t)exe->address_info.text_start < (size_t)program && (size_t)program < (size_t)exe->address_info.text_end);
    HOLDS(exe->address_info.data_start <= (void *)&global && (void *)&global < exe->address_info.data_end);
    const PAPI_shlib_info_t *libraries = PAPI_get_shared_lib_info();
    for (int index = 0; index < libraries->count; index++) puts(libraries->map[index].name);

    PAPI_dmem_info_t before, after;
    OK(PAPI_get_dmem_info(&before));
    HOLDS(mmap(NULL, 64 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    OK(PAPI_get_dmem_info(&after));
    HOLDS(after.size - before.size >= 65536 && after.size - before.size < 67000 && after.pagesize == getpagesize());
    IS(PAPI_get_hardware_info()->totalcpus, sysconf(_SC_NPROCESSORS_ONLN));

    long long real = PAPI_get_real_usec(), cycles = PAPI_get_real_cyc(), cpu = PAPI_get_virt_usec();
    HOLDS(llabs(real / 1000000 - time(NULL)) < 60);
    usleep(50000);
    HOLDS(PAPI_get_real_usec() - real >= 50000 && PAPI_get_real_cyc() > cycles && PAPI_get_virt_usec() - cpu < 50000);
}

static void mistakes(void) {
    init();
    IS(PAPI_library_init(PAPI_VER_CURRENT ^ 0x20000), PAPI_EINVAL);
    int set = set_of(NULL);
    IS(PAPI_add_named_event(set, "perf::PAGE-FALTS"), PAPI_ENOEVNT);
    PAPI_perror("adding");
    OK(PAPI_set_debug(PAPI_VERB_ESTOP));
    IS(PAPI_query_named_event("nothing"), PAPI_ENOEVNT);
    PAPI_stop(set, NULL);
}

int main(int argc, char **argv) {
    SCENARIO(events);
    SCENARIO(components);
    SCENARIO(program);
    SCENARIO(mistakes);
    return 2;
}
