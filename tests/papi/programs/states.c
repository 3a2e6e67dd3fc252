/* The states of an event set, and the errors between them. PAPI 7.2 itself gives the same answers, except that it
 * refuses to multiplex on a machine without hardware counters. */
#include "check.h"

static void ignore(int set, void *address, long long vector, void *context) {
    (void)set, (void)address, (void)vector, (void)context;
}

static int state_of(int set) {
    int state = 0;
    OK(PAPI_state(set, &state));
    return state;
}

static void before_init(void) {
    int set = PAPI_NULL, code;
    IS(PAPI_is_initialized(), PAPI_NOT_INITED);
    IS(PAPI_create_eventset(&set), PAPI_ENOINIT);
    IS(PAPI_event_name_to_code(FAULTS, &code), PAPI_ENOINIT);
    IS(PAPI_register_thread(), PAPI_ENOINIT);
    IS(PAPI_get_hardware_info(), NULL);
    IS(PAPI_get_opt(PAPI_LIB_VERSION, NULL), PAPI_VERSION);
    IS(PAPI_library_init(PAPI_VERSION_NUMBER(7, 1, 0, 0)), PAPI_EINVAL);
    init();
    init();
    IS(PAPI_is_initialized(), PAPI_LOW_LEVEL_INITED);
    IS(PAPI_disable_component(0), PAPI_ENOINIT);
    IS(PAPI_thread_id(), (unsigned long)PAPI_EMISC);
    IS(PAPI_strerror(1), NULL);
    IS(PAPI_strerror(-1000), NULL);
    IS(PAPI_set_debug(7), PAPI_EINVAL);
}

static int unbound(void) {
    int set = 5;
    IS(PAPI_create_eventset(&set), PAPI_EINVAL);
    IS(PAPI_create_eventset(NULL), PAPI_EINVAL);
    set = PAPI_NULL;
    OK(PAPI_create_eventset(&set));
    IS(set, 0);
    IS(state_of(set), PAPI_STOPPED);
    IS(PAPI_start(set), PAPI_ENOCMP);
    IS(PAPI_stop(set, NULL), PAPI_ENOCMP);
    IS(PAPI_set_multiplex(set), PAPI_ENOCMP);
    IS(PAPI_attach(set, (unsigned long)getpid()), PAPI_ENOCMP);
    IS(PAPI_get_eventset_component(set), PAPI_ENOCMP);
    IS(PAPI_assign_eventset_component(set, 1000), PAPI_ENOCMP);
    OK(PAPI_cleanup_eventset(set));
    IS(PAPI_start(40), PAPI_ENOEVST);
    IS(PAPI_start(PAPI_NULL), PAPI_ENOEVST);
    IS(PAPI_add_event(set, 5), PAPI_EINVAL);
    OK(PAPI_assign_eventset_component(set, 0));
    IS(PAPI_assign_eventset_component(set, 0), PAPI_EINVAL);
    IS(PAPI_start(set), PAPI_EINVAL);
    return set;
}

static void filling(int set) {
    int faults = code_of(FAULTS), clock = code_of(CLOCK), codes[3] = {faults, clock, faults}, count = 0;
    HOLDS(IS_NATIVE(faults));
    IS(code_of("PAPI_TOT_INS"), PAPI_TOT_INS);
    IS(PAPI_add_events(set, codes, 0), PAPI_EINVAL);
    IS(PAPI_add_events(set, codes, 3), 2);
    IS(PAPI_add_event(set, faults), PAPI_ECNFLCT);
    IS(PAPI_num_events(set), 2);
    OK(PAPI_list_events(set, NULL, &count));
    IS(count, 2);
    count = 1, codes[0] = codes[1] = 0;
    OK(PAPI_list_events(set, codes, &count));
    HOLDS(count == 1 && codes[0] == faults && codes[1] == 0);
    IS(PAPI_remove_event(set, code_of("perf::MINOR-FAULTS")), PAPI_EINVAL);
    IS(PAPI_destroy_eventset(&set), PAPI_EINVAL);
    IS(PAPI_stop(set, NULL), PAPI_ENOTRUN);
    IS(PAPI_detach(set), PAPI_EINVAL);
    IS(PAPI_overflow(set, faults, 0, 0, ignore), PAPI_EINVAL);
    IS(PAPI_overflow(set, faults, 10, 0, NULL), PAPI_EINVAL);
    IS(PAPI_overflow(set, code_of("perf::MINOR-FAULTS"), 10, 0, ignore), PAPI_ENOEVNT);
    OK(PAPI_overflow(set, faults, 10, 0, ignore));
    IS(state_of(set), PAPI_STOPPED | PAPI_OVERFLOWING);
    OK(PAPI_overflow(set, faults, 0, 0, ignore));
    IS(state_of(set), PAPI_STOPPED);
}

static void running(int set) {
    int other = set_of(FAULTS);
    long long stopped[2], values[2], sums[2] = {1000, 0};
    OK(PAPI_start(set));
    IS(state_of(set), PAPI_RUNNING);
    IS(PAPI_start(set), PAPI_EISRUN);
    IS(PAPI_start(other), PAPI_EISRUN);
    IS(PAPI_add_named_event(set, "perf::MINOR-FAULTS"), PAPI_EISRUN);
    IS(PAPI_remove_named_event(set, FAULTS), PAPI_EISRUN);
    IS(PAPI_cleanup_eventset(set), PAPI_EISRUN);
    IS(PAPI_destroy_eventset(&set), PAPI_EISRUN);
    IS(PAPI_set_multiplex(set), PAPI_EISRUN);
    IS(PAPI_overflow(set, code_of(FAULTS), 10, 0, ignore), PAPI_EISRUN);
    IS(PAPI_read(set, NULL), PAPI_EINVAL);
    IS(PAPI_write(set, sums), PAPI_ENOSUPP);
    fault(50);
    OK(PAPI_stop(set, stopped));
    HOLDS(stopped[0] >= 50 && stopped[1] > 0);

    fault(50);
    OK(PAPI_read(set, values));
    HOLDS(values[0] == stopped[0] && values[1] == stopped[1]);
    OK(PAPI_accum(set, sums));
    IS(sums[0], 1000 + stopped[0]);
    OK(PAPI_read(set, values));
    IS(values[0], 0);
    OK(PAPI_start(other));
    OK(PAPI_stop(other, NULL));
}

static void settings(void) {
    int set = set_of(NULL);
    PAPI_option_t option = {.domain = {.eventset = set}};
    OK(PAPI_get_opt(PAPI_DOMAIN, &option));
    IS(option.domain.domain, PAPI_DOM_USER);
    option.domain.domain = 0;
    IS(PAPI_set_opt(PAPI_DOMAIN, &option), PAPI_EINVAL_DOM);
    IS(PAPI_set_domain(0), PAPI_EINVAL);
    IS(PAPI_set_granularity(PAPI_GRN_PROC), PAPI_EINVAL);
    IS(PAPI_set_granularity(PAPI_GRN_PROCG), PAPI_EINVAL);
    IS(PAPI_get_opt(PAPI_DEFGRN, NULL), PAPI_GRN_THR);
    IS(PAPI_get_opt(1000, &option), PAPI_EINVAL);
    IS(PAPI_get_multiplex(set), 0);
    OK(PAPI_multiplex_init());
    OK(PAPI_set_multiplex(set));
    IS(PAPI_set_multiplex(set), PAPI_EINVAL);
    IS(PAPI_get_multiplex(set), 1);
    IS(state_of(set), PAPI_STOPPED | PAPI_MULTIPLEXING);
    OK(PAPI_cleanup_eventset(set));
    IS(state_of(set), PAPI_STOPPED);
    IS(PAPI_get_eventset_component(set), PAPI_ENOCMP);
}

int main(void) {
    before_init();
    int set = unbound();
    filling(set);
    running(set);
    settings();
    OK(PAPI_cleanup_eventset(set));
    OK(PAPI_destroy_eventset(&set));
    IS(set, PAPI_NULL);
    IS(PAPI_num_events(0), PAPI_ENOEVST);
    IS(PAPI_rate_stop(), PAPI_ENOEVNT);
    IS(PAPI_hl_stop(), PAPI_ENOEVNT);
    OK(PAPI_thread_init(pthread_self));
    IS(PAPI_is_initialized(), PAPI_LOW_LEVEL_INITED | PAPI_THREAD_LEVEL_INITED);
    IS(PAPI_thread_id(), pthread_self());
    PAPI_shutdown();
    IS(PAPI_is_initialized(), PAPI_NOT_INITED);
    init();
    IS(set_of(FAULTS), 0);
    return 0;
}
