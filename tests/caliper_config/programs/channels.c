/* Channels that the program describes itself. */
#include <caliper/cali.h>
#include <caliper/wrapBufferedRegionProfile.h>
#include <stdio.h>
#include <unistd.h>

static void visit(const char *region) {
    CALI_MARK_BEGIN(region);
    usleep(2000);
    CALI_MARK_END(region);
}

static cali_id_t create(const char *name, int flags, const char *services, const char *query) {
    const char *pairs[][2] = {{"CALI_SERVICES_ENABLE", services}, {"CALI_CHANNEL_FLUSH_ON_EXIT", "false"}, {NULL, NULL}};
    const cali_configset_t settings = cali_create_configset(pairs);
    cali_configset_set(settings, "CALI_REPORT_CONFIG", query);
    const cali_id_t channel = cali_create_channel(name, flags, settings);
    cali_delete_configset(settings);
    return channel;
}

static void push(cali_id_t channel, int bytes) {
    const cali_id_t attribute = cali_create_attribute("bytes", CALI_TYPE_INT, CALI_ATTR_ASVALUE | CALI_ATTR_AGGREGATABLE);
    const cali_variant_t value = cali_make_variant_from_int(bytes);
    cali_channel_push_snapshot(channel, CALI_SCOPE_THREAD | CALI_SCOPE_PROCESS, 1, &attribute, &value);
}

int main(void) {
    cali_config_preset("CALI_SERVICES_ENABLE", "event,trace,report");
    cali_config_set("CALI_REPORT_CONFIG", "select count() as events group by none format expand");
    const cali_id_t calls = create("calls", CALI_CHANNEL_LEAVE_INACTIVE, "event,aggregate,report",
                                   "select region,sum(region.count) where region group by region format expand");
    const cali_id_t listed = create("listed", 0, "trace,report", "select region,bytes format expand");
    const cali_id_t summed = create("summed", 0, "aggregate,report", "select count,sum#bytes format expand");
    printf("active %d %d\n", cali_channel_is_active(calls), cali_channel_is_active(listed));

    visit("unseen");
    cali_activate_channel(calls);
    visit("forgotten");
    cali_channel_flush(calls, CALI_FLUSH_CLEAR_BUFFERS);
    CALI_MARK_BEGIN("kept");
    push(listed, 5), push(summed, 10), push(summed, 20);
    CALI_MARK_END("kept");
    cali_deactivate_channel(calls);
    cali_channel_flush(calls, 0), cali_channel_flush(listed, 0), cali_channel_flush(summed, 0);
    cali_delete_channel(calls);

    cali_BufferedRegionProfile profile;
    cali_BufferedRegionProfile_new(&profile);
    cali_BufferedRegionProfile_start(&profile);
    CALI_MARK_BEGIN("outer");
    visit("inner");
    CALI_MARK_END("outer");
    cali_BufferedRegionProfile_stop(&profile);
    cali_BufferedRegionProfile_fetch_inclusive_region_times(&profile);
    const double outer = cali_BufferedRegionProfile_region_time(&profile, "outer");
    const double inner = cali_BufferedRegionProfile_region_time(&profile, "inner");
    const double total = cali_BufferedRegionProfile_total_profiling_time(&profile);
    printf("ordered %d\n", 0 < inner && inner < outer && outer <= total);
    cali_BufferedRegionProfile_delete(&profile);
    return 0;
}
