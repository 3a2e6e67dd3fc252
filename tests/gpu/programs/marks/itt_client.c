/* Uses ITT through Intel's static client, and knows nothing of hodo. */
#include <ittnotify.h>

#include "check.h"

int main(void) {
    /* The client makes these itself, since it meets the collector only at its first task. */
    __itt_domain *early = __itt_domain_create("early");
    __itt_string_handle *outer = __itt_string_handle_create("outer");
    __itt_task_begin(early, __itt_null, __itt_null, outer);
    __itt_thread_set_name("named by ITT");
    __itt_domain *late = __itt_domain_create("late");
    __itt_string_handle *inner = __itt_string_handle_create("inner"), *loose = __itt_string_handle_create("loose");
    CHECK(late && late == (__itt_domain_create("late")) && inner && inner == (__itt_string_handle_create("inner")));
    for (int i = 0; i < 5; i++) {
        late->flags = i != 0;
        __itt_task_begin(late, __itt_null, __itt_null, inner);
        __itt_marker(late, __itt_null, __itt_string_handle_create("marker"), __itt_scope_task);
        __itt_task_end(late);
    }
    __itt_task_end(early);

    __itt_id first = __itt_id_make(early, 1), second = __itt_id_make(early, 2);
    __itt_event event = __itt_event_create("event and more", 5);
    __itt_task_begin_overlapped(late, first, __itt_null, loose);
    __itt_task_begin_overlapped(late, second, __itt_null, loose);
    __itt_region_begin(late, first, __itt_null, __itt_string_handle_create("region"));
    __itt_frame_begin_v3(late, NULL);
    __itt_frame_begin_v3(late, NULL);
    __itt_event_start(event);
    nap(10);
    __itt_task_end_overlapped(late, first);
    __itt_task_end_overlapped(late, second);
    __itt_region_end(late, first);
    __itt_frame_end_v3(late, NULL);
    __itt_event_end(event);
    for (int i = 0; i < 100; i++) __itt_event_start(__itt_event_create("tick", 4));

    __itt_task_begin_fn(late, __itt_null, __itt_null, (void *)main);
    __itt_task_end(late);
    __itt_task_begin_ex(late, NULL, 1, __itt_null, __itt_null, inner);
    __itt_task_end_ex(late, NULL, 2);
}
