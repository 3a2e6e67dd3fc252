/* Prints what pulled snapshots hold. Caliper 2.15 prints the same. */
#include <caliper/cali.h>

#include <stdio.h>

/* `room` says how many more entries to take. */
static int print_entry(void *room, cali_id_t attribute, cali_variant_t value) {
    if (cali_attribute_properties(attribute) & CALI_ATTR_GLOBAL) return 1;
    if (cali_variant_get_type(value) == CALI_TYPE_STRING)
        printf(" %s=%s", cali_attribute_name(attribute), (const char *) cali_variant_get_data(&value));
    else
        printf(" %s=%d", cali_attribute_name(attribute), cali_variant_to_int(value, NULL));
    return --*(int *) room;
}

static void print(const char *title, const unsigned char *snapshot, int room) {
    printf("%s:", title);
    cali_unpack_snapshot(snapshot, NULL, print_entry, &room);
    puts("");
}

int main(void) {
    cali_configset_t settings = cali_create_configset(NULL);
    cali_id_t channel = cali_create_channel("pull", 0, settings);
    cali_delete_configset(settings);
    cali_id_t step = cali_create_attribute("step", CALI_TYPE_INT, CALI_ATTR_ASVALUE);
    cali_id_t secret = cali_create_attribute("secret", CALI_TYPE_INT, CALI_ATTR_ASVALUE | CALI_ATTR_HIDDEN);
    const int scope = CALI_SCOPE_THREAD | CALI_SCOPE_PROCESS;

    unsigned char buffer[80], tiny[2];
    cali_begin_region("outer");
    cali_begin_phase("middle");
    cali_begin_region("inner");
    cali_set_int(step, -3);
    cali_set_int(secret, 1);
    size_t first = cali_channel_pull_snapshot(channel, scope, sizeof buffer, buffer);
    printf("needs more: %d\n", cali_channel_pull_snapshot(channel, scope, sizeof tiny, tiny) > sizeof tiny);
    cali_end_region("inner");
    cali_end(step);
    size_t second = cali_channel_pull_snapshot(channel, scope, sizeof buffer - first, buffer + first);
    cali_end_phase("middle");
    cali_end_region("outer");

    print("first", buffer, 99);
    print("stopped", buffer, 2);
    print("second", buffer + first, 99);
    print("too small", tiny, 99);

    size_t used = 0;
    int room = 99;
    printf("step: %d\nregions:", cali_variant_to_int(cali_find_first_in_snapshot(buffer, step, &used), NULL));
    cali_find_all_in_snapshot(buffer, cali_find_attribute("region"), NULL, print_entry, &room);
    printf("\nno step: %d\n", cali_variant_is_empty(cali_find_first_in_snapshot(buffer + used, step, &used)));
    printf("read both: %d\n", used == first + second && used <= sizeof buffer);
    return 0;
}
