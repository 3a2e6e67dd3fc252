/* Uses the components for GPUs through PAPI. The first argument names a scenario. */
#include "../../../papi/programs/check.h"

#include <dlfcn.h>
#include <hodo.h>

#define BYTES "cuda:::dram__bytes_read:stat=sum:device=0"
#define POWER "nvml:::NVIDIA_H100_PCIe:device_0:power"

static void (*use)(int device, int is_primary), (*launch)(long work);
static int (*device_in_use)(void);
static const char *argument;

static void find_gpu(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    HOLDS(driver);
    use = dlsym(driver, "use"), launch = dlsym(driver, "launch"), device_in_use = dlsym(driver, "device_in_use");
}

/* Prints each event of the component, with what it reads and its unit. */
static void list(void) {
    init();
    int code = PAPI_NATIVE_MASK, component = PAPI_get_component_index(argument);
    for (int next = PAPI_ENUM_FIRST; PAPI_enum_cmp_event(&code, next, component) == PAPI_OK; next = PAPI_ENUM_EVENTS) {
        static PAPI_event_info_t info;
        long long value = -1;
        OK(PAPI_get_event_info(code, &info));
        int set = set_of(info.symbol);
        OK(PAPI_start(set));
        OK(PAPI_stop(set, &value));
        printf("%s %lld %s\n", info.symbol, value, info.units);
    }
}

static void cpu_only(void) {
    init();
    OK(PAPI_start(set_of(CLOCK)));
    IS(PAPI_query_named_event("NO_SUCH_EVENT"), PAPI_ENOEVNT);
    IS(PAPI_query_named_event("net:::nothing"), PAPI_ENOEVNT);
    IS(PAPI_get_component_info(PAPI_get_component_index("cuda"))->disabled, PAPI_EDELAY_INIT);
}

static void lost(void) {
    init();
    long long value = -1;
    int set = set_of(POWER);
    IS(code_of("nvml:::device_0:power"), code_of(POWER));
    IS(PAPI_add_named_event(set, "nvml:::device_0:fan_speed"), PAPI_ENOEVNT);
    OK(PAPI_start(set));
    setenv("DOUBLE_LOST", "/", 1);
    IS(PAPI_read(set, &value), PAPI_ESYS);
    IS(value, -1);
}

static void regions(void) {
    OK(PAPI_hl_region_begin("step"));
    OK(PAPI_hl_region_end("step"));
}

static void counting(void) {
    init(), find_gpu();
    long long values[4] = {0};
    const PAPI_component_info_t *info = PAPI_get_component_info(PAPI_get_component_index("cuda"));
    int first = PAPI_NATIVE_MASK;
    OK(PAPI_enum_cmp_event(&first, PAPI_ENUM_FIRST, info->CmpIdx));
    HOLDS(!info->disabled && info->num_native_events > 2000);
    IS(code_of("dram__bytes_read.sum"), code_of(BYTES));
    IS(PAPI_query_named_event("cuda:::dram__bytes_read.sum:device=2"), PAPI_ENOEVNT);

    /* Each device counts in the context that was current when its event was added. */
    use(0, 0);
    int set = set_of(BYTES);
    OK(PAPI_add_named_event(set, "cuda:::sm__cycles_active.pct_of_peak_sustained_elapsed:stat=avg"));
    use(1, 1);
    OK(PAPI_add_named_event(set, "PAPI_CUDA_FP_FMA:device=1"));
    IS(PAPI_add_named_event(set, "cuda:::sm__throughput.avg.pct_of_peak_sustained_elapsed"), PAPI_EMULPASS);
    for (int round = 0; round < 2; round++) {
        launch(1000);
        OK(PAPI_start(set));
        IS(device_in_use(), 1);
        launch(1), use(0, 0), launch(10);
        OK(PAPI_read(set, values));
        HOLDS(values[0] == 320 && values[1] == 50 && values[2] == 3 * 32);
        OK(PAPI_reset(set));
        launch(2);
        OK(PAPI_read(set, values));
        launch(3), use(1, 1);
        OK(PAPI_stop(set, values));
        HOLDS(values[0] == 160 && values[1] == 50 && values[2] == 0);
    }

    OK(PAPI_start(set));
    pid_t child = fork();
    if (child == 0) _exit(PAPI_start(set) != PAPI_ENOSUPP);
    reap(child);
    launch(-1);
    IS(PAPI_stop(set, values), PAPI_ESYS);
    OK(PAPI_start(set));
}

static void refused(void) {
    int set = PAPI_NULL;
    init();
    OK(PAPI_create_eventset(&set));
    IS(PAPI_add_named_event(set, BYTES), PAPI_EPERM);
    PAPI_perror("");
}

static void annotated(void) {
    find_gpu(), use(0, 1);
    launch(1);
    for (int step = 0; step < 3; step++) hodo_begin("solve"), launch(10), hodo_end("solve");
    launch(100);
}

static void devices(void) {
    init();
    void *kind;
    while (PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__CUDA | PAPI_DEV_TYPE_ENUM__ROCM, &kind) == PAPI_OK) {
        static const int WANTED[2][5] = {
            {PAPI_DEV_ATTR__CUDA_ULONG_UID, PAPI_DEV_ATTR__CUDA_CHAR_DEVICE_NAME, PAPI_DEV_ATTR__CUDA_UINT_WARP_SIZE,
             PAPI_DEV_ATTR__CUDA_UINT_SM_COUNT, PAPI_DEV_ATTR__CUDA_UINT_BLK_PER_SM},
            {PAPI_DEV_ATTR__ROCM_ULONG_UID, PAPI_DEV_ATTR__ROCM_CHAR_DEVICE_NAME, PAPI_DEV_ATTR__ROCM_UINT_WAVEFRONT_SIZE,
             PAPI_DEV_ATTR__ROCM_UINT_CU_COUNT, PAPI_DEV_ATTR__ROCM_UINT_COMP_CAP_MAJOR}};
        int id = 0, count = -1;
        const char *text = "";
        OK(PAPI_get_dev_type_attr(kind, PAPI_DEV_TYPE_ATTR__INT_PAPI_ID, &id));
        OK(PAPI_get_dev_type_attr(kind, PAPI_DEV_TYPE_ATTR__INT_COUNT, &count));
        OK(PAPI_get_dev_type_attr(kind, PAPI_DEV_TYPE_ATTR__CHAR_STATUS, &text));
        printf("%d: %s\n", count, text);
        const int *wanted = WANTED[id == PAPI_DEV_TYPE_ID__ROCM];
        IS(PAPI_get_dev_attr(kind, count, wanted[1], &text), PAPI_EINVAL);
        for (int index = 0; index < count; index++) {
            unsigned long uid = 0;
            unsigned figures[3] = {0};
            OK(PAPI_get_dev_attr(kind, index, wanted[0], &uid));
            OK(PAPI_get_dev_attr(kind, index, wanted[1], &text));
            for (int figure = 0; figure < 3; figure++) OK(PAPI_get_dev_attr(kind, index, wanted[2 + figure], &figures[figure]));
            printf("%lx %s %u %u %u\n", uid, text, figures[0], figures[1], figures[2]);
        }
    }
}

int main(int argc, char **argv) {
    argument = argv[argc - 1];
    SCENARIO(list);
    SCENARIO(cpu_only);
    SCENARIO(lost);
    SCENARIO(regions);
    SCENARIO(counting);
    SCENARIO(refused);
    SCENARIO(annotated);
    SCENARIO(devices);
    return 2;
}
