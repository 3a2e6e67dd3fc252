// Times something that need not nest with regions, and may end on another thread.
#ifndef CALI_ASYNC_EVENT_H
#define CALI_ASYNC_EVENT_H

#include "common/Variant.h"
#include "cali_functions.h"

extern "C++" {

#include <chrono>

namespace cali {

class TimedAsyncEvent {
public:
    TimedAsyncEvent() : begun_(false), name_(), start_() {}

    static TimedAsyncEvent begin(const char *name) {
        const cali_id_t attribute = text_attribute("async.begin");
        const cali_variant_t value = cali_make_variant_from_string(name);
        cali_push_snapshot(0, 1, &attribute, &value);
        return TimedAsyncEvent(Variant(value).to_string());
    }

    // Records the name as async.end, and the time since begin as event.duration.ns.
    void end() {
        if (!begun_) return;
        const auto elapsed = std::chrono::duration_cast<std::chrono::nanoseconds>(Clock::now() - start_);
        const int metric = CALI_ATTR_ASVALUE | CALI_ATTR_AGGREGATABLE | CALI_ATTR_SKIP_EVENTS;
        const cali_id_t attributes[] = {text_attribute("async.end"),
                                        cali_create_attribute("event.duration.ns", CALI_TYPE_UINT, metric)};
        const cali_variant_t values[] = {cali_make_variant_from_string(name_.c_str()),
                                         cali_make_variant_from_uint(static_cast<uint64_t>(elapsed.count()))};
        cali_push_snapshot(0, 2, attributes, values);
    }

private:
    typedef std::chrono::steady_clock Clock;

    explicit TimedAsyncEvent(const std::string &name) : begun_(true), name_(name), start_(Clock::now()) {}

    static cali_id_t text_attribute(const char *name) {
        return cali_create_attribute(name, CALI_TYPE_STRING, CALI_ATTR_SKIP_EVENTS);
    }

    bool begun_;
    std::string name_;
    Clock::time_point start_;
};

} // namespace cali

} // extern "C++"

#endif
