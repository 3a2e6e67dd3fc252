// A channel as an object: one measurement with its own settings.
#ifndef CALI_CHANNELCONTROLLER_H
#define CALI_CHANNELCONTROLLER_H

#include "cali_functions.h"
#include "wrapChannel.h"

extern "C++" {

#include <map>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

namespace cali {

typedef std::map<std::string, std::string> config_map_t;
typedef std::map<std::string, std::string> info_map_t;

namespace detail {

// Text that a C function hands out.
class Reply {
public:
    Reply() : array_() {}
    Reply(const Reply &) = delete;
    Reply &operator=(const Reply &) = delete;
    ~Reply() { cali_SHROUD_memory_destructor(&array_.cxx); }

    cali_SHROUD_array *place() { return &array_; }
    std::string text() const { return array_.elem_len ? std::string(array_.addr.ccharp, array_.elem_len) : ""; }

    std::vector<std::string> list() const {
        std::vector<std::string> texts;
        for (size_t at = 0; at < array_.elem_len; at += texts.back().size() + 1)
            texts.push_back(array_.addr.ccharp + at);
        return texts;
    }

    // The names and values that the list has from `first` on.
    config_map_t pairs(size_t first) const {
        const std::vector<std::string> texts = list();
        config_map_t values;
        for (size_t at = first; at + 1 < texts.size(); at += 2) values[texts[at]] = texts[at + 1];
        return values;
    }

private:
    cali_SHROUD_array array_;
};

// A channel that exists already, and that its receiver must delete.
struct Adopted {
    cali_id_t id;
};

} // namespace detail

// `flags` are of cali_channel_opt.
inline cali_id_t create_channel(const char *name, int flags, const config_map_t &config) {
    const cali_configset_t settings = cali_create_configset(nullptr);
    for (const auto &pair : config) cali_configset_set(settings, pair.first.c_str(), pair.second.c_str());
    const cali_id_t channel = cali_create_channel(name, flags, settings);
    cali_delete_configset(settings);
    return channel;
}

// Runs a CalQL query on what the channel has measured. `options` are of cali_flush_opt.
inline void write_report_for_query(cali_id_t channel, const char *query, int options, std::ostream &out) {
    detail::Reply report;
    cali_ext_channel_report(channel, query, options, report.place());
    out << report.text();
}

// Copies share one channel, which ends with the last of them.
class ChannelController {
public:
    // The channel is made at the first start.
    ChannelController(const char *name, int flags, const config_map_t &config) : state_(std::make_shared<State>()) {
        state_->name = name ? name : "";
        state_->flags = flags;
        state_->config = config;
    }

    explicit ChannelController(detail::Adopted channel) : state_(std::make_shared<State>()) {
        detail::Reply description;
        cali_ext_channel_describe(state_->id = channel.id, description.place());
        state_->name = description.text().c_str();
        state_->config = description.pairs(1);
    }

    ChannelController(const ChannelController &) = default;
    ChannelController &operator=(const ChannelController &) = default;
    virtual ~ChannelController() {}

    void start() {
        cali_activate_channel(made_id());
        state_->started = true;
    }

    void stop() {
        if (is_instantiated()) cali_deactivate_channel(state_->id);
    }

    // Writes all that was measured so far.
    virtual void flush() {
        if (is_instantiated()) cali_channel_flush(state_->id, 0);
    }

    bool is_active() const { return is_instantiated() && cali_channel_is_active(state_->id); }
    // Whether it has ever been started.
    bool is_instantiated() const { return state_->started; }
    std::string name() const { return state_->name; }
    config_map_t copy_config() const { return state_->config; }

protected:
    // Changes to these two count until the first start.
    config_map_t &config() { return state_->config; }
    info_map_t &metadata() { return state_->metadata; }

    cali_id_t channel_id() const { return state_->id; }

private:
    friend class CollectiveOutputChannel;

    cali_id_t made_id() {
        if (state_->id == CALI_INV_ID) {
            state_->id = create_channel(state_->name.c_str(), state_->flags | CALI_CHANNEL_LEAVE_INACTIVE, config());
            for (const auto &pair : metadata())
                cali_ext_channel_set_metadata(state_->id, pair.first.c_str(), pair.second.c_str());
        }
        return state_->id;
    }

    struct State {
        State() : id(CALI_INV_ID), flags(0), started(false), name(), config(), metadata() {}
        ~State() {
            if (id != CALI_INV_ID) cali_delete_channel(id);
        }

        cali_id_t id;
        int flags;
        bool started;
        std::string name;
        config_map_t config;
        info_map_t metadata;
    };

    std::shared_ptr<State> state_;
};

} // namespace cali

} // extern "C++"

#endif
