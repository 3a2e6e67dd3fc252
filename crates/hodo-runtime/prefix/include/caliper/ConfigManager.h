// Makes channels from config strings, and runs them together.
#ifndef CALI_CONFIGMANAGER_H
#define CALI_CONFIGMANAGER_H

#include "ChannelController.h"
#include "wrapConfigManager.h"

extern "C++" {

#include <utility>

namespace cali {

// Copies share one manager. It writes only when it is flushed.
class ConfigManager {
public:
    typedef std::map<std::string, std::string> argmap_t;
    typedef std::vector<std::pair<std::string, std::string>> arglist_t;
    typedef std::shared_ptr<ChannelController> ChannelPtr;
    typedef std::vector<ChannelPtr> ChannelList;

    ConfigManager() : state_(std::make_shared<State>()) {}
    explicit ConfigManager(const char *config) : ConfigManager() { add(config); }

    // These affect the config strings that are added later.
    void add_config_spec(const char *json) { cali_ConfigManager_add_config_spec(handle(), json); }
    void add_option_spec(const char *json) { cali_ConfigManager_add_option_spec(handle(), json); }
    void load(const char *json_file) { cali_ConfigManager_load(handle(), json_file); }
    void set_default_parameter(const char *option, const char *value) {
        cali_ConfigManager_set_default_parameter(handle(), option, value);
    }
    void set_default_parameter_for_config(const char *recipe, const char *option, const char *value) {
        cali_ConfigManager_set_default_parameter_for_config(handle(), recipe, option, value);
    }

    // Returns false if there is an error.
    bool add(const char *config) {
        cali_ConfigManager_add(handle(), config);
        take_channels(state_->channels);
        return !error();
    }

    // Unknown items are no error: they go into `extras`.
    bool add(const char *config, argmap_t &extras) {
        const argmap_t found = parse_into(config, state_->channels);
        extras.insert(found.begin(), found.end());
        return !error();
    }

    // Makes the channels without adding them.
    ChannelList parse(const char *config) {
        ChannelList channels;
        parse_into(config, channels);
        return channels;
    }

    // An error stays, and no recipe is added after it.
    bool error() const { return cali_ConfigManager_error(handle()); }
    std::string error_msg() const {
        detail::Reply message;
        cali_ConfigManager_error_msg_bufferify(handle(), message.place());
        return message.text();
    }

    // What is wrong with the string; empty if nothing is.
    std::string check(const char *config, bool allow_extras = false) const {
        detail::Reply message;
        cali_ConfigManager_check_bufferify(handle(), config, allow_extras, message.place());
        return message.text();
    }

    void start() { for_each(&ChannelController::start); }
    void stop() { for_each(&ChannelController::stop); }
    void flush() { for_each(&ChannelController::flush); }

    ChannelList get_all_channels() const { return state_->channels; }

    // The first channel of this recipe, or null.
    ChannelPtr get_channel(const char *name) const {
        for (const ChannelPtr &channel : state_->channels)
            if (name && channel->name() == name) return channel;
        return ChannelPtr();
    }

    std::vector<std::string> available_config_specs() const {
        detail::Reply names;
        cali_ConfigManager_available_config_specs_bufferify(handle(), names.place());
        return names.list();
    }

    std::string get_description_for_spec(const char *recipe) const {
        detail::Reply line;
        cali_ConfigManager_description_bufferify(handle(), recipe, line.place());
        return line.text();
    }

    std::string get_documentation_for_spec(const char *recipe) const {
        detail::Reply lines;
        cali_ConfigManager_documentation_bufferify(handle(), recipe, lines.place());
        return lines.text();
    }

    // These three know only the built-in recipes.
    static std::vector<std::string> available_configs() { return ConfigManager().available_config_specs(); }

    static std::vector<std::string> get_config_docstrings() {
        const ConfigManager manager;
        std::vector<std::string> texts = manager.available_config_specs();
        for (std::string &text : texts) text = manager.get_documentation_for_spec(text.c_str());
        return texts;
    }

    static std::string check_config_string(const char *config, bool allow_extras = false) {
        return ConfigManager().check(config, allow_extras);
    }

private:
    struct State {
        State() : handle(), channels() { cali_ConfigManager_new(&handle); }
        ~State() { cali_ConfigManager_delete(&handle); }

        cali_ConfigManager handle;
        ChannelList channels;
    };

    cali_ConfigManager *handle() const { return &state_->handle; }

    void take_channels(ChannelList &channels) {
        for (cali_id_t id; (id = cali_ConfigManager_take_channel(handle())) != CALI_INV_ID;)
            channels.push_back(std::make_shared<ChannelController>(detail::Adopted{id}));
    }

    argmap_t parse_into(const char *config, ChannelList &channels) {
        detail::Reply extras;
        cali_ConfigManager_add_with_extras(handle(), config, extras.place());
        take_channels(channels);
        return extras.pairs(0);
    }

    void for_each(void (ChannelController::*act)()) {
        for (const ChannelPtr &channel : state_->channels) ((*channel).*act)();
    }

    std::shared_ptr<State> state_;
};

} // namespace cali

} // extern "C++"

#endif
