// A benchmark suite: one manager for each variant, started and stopped in turn, with metrics of its own.
#include <caliper/AsyncEvent.h>
#include <caliper/RegionProfile.h>
#include <caliper/cali-manager.h>
#include <caliper/cali.h>

static const char *const REPS = R"json({
    "name": "reps", "type": "boolean", "category": "metric",
    "query": [
        { "level": "local", "select": [ { "expr": "any(max#Reps)", "as": "Reps" }, ], },
        { "level": "cross", "select": [ { "expr": "any(any#max#Reps)", "as": "Reps" } ], },
    ],
})json";

static void run_variants() {
    const int properties = CALI_ATTR_ASVALUE | CALI_ATTR_AGGREGATABLE | CALI_ATTR_SKIP_EVENTS;
    const cali_id_t reps = cali_create_attribute("Reps", CALI_TYPE_DOUBLE, properties);
    std::map<std::string, cali::ConfigManager> managers;
    for (const std::string variant : {"base", "raja"}) {
        managers[variant].add_option_spec(REPS);
        managers[variant].set_default_parameter("reps", "true");
        managers[variant].add(("spot(output=" + variant + ".cali),metadata(variant=" + variant + ")").c_str());
    }
    double value = 0;
    for (const char *kernel : {"copy", "add", "copy"})
        for (auto &entry : managers) {
            entry.second.start();
            CALI_MARK_BEGIN(kernel);
            cali_set_double(reps, value += 1);
            CALI_MARK_END(kernel);
            entry.second.stop();
        }
    for (auto &entry : managers) entry.second.flush();
}

static void ask_manager() {
    cali::ConfigManager manager;
    cali::ConfigManager::argmap_t extras;
    std::cout << manager.add("runtime-report(output=stdout,async_events),mine=5", extras) << extras["mine"] << '\n';
    std::cout << manager.check("spot,mine=5", true).empty() << manager.check("spot,mine=5").substr(0, 33) << '\n';
    const cali::ConfigManager::ChannelPtr channel = manager.get_channel("runtime-report");
    std::cout << channel->is_active() << !manager.get_channel("spot") << manager.parse("spot").size();
    cali::ConfigManager(manager).start();
    std::cout << channel->is_active() << manager.get_all_channels().size() << '\n';
    std::cout << (manager.get_documentation_for_spec("spot").find("timeseries.maxrows") != std::string::npos);
    std::cout << (cali::ConfigManager::get_config_docstrings().size() == manager.available_config_specs().size());
    std::cout << std::endl;
    {
        CALI_CXX_MARK_SCOPE("waiting");
        for (int turn = 0; turn < 2; ++turn) cali::TimedAsyncEvent::begin("message").end();
    }
    manager.flush();
}

static void ask_channels() {
    cali::RegionProfile profile;
    profile.start();
    const cali_id_t channel = cali::create_channel("own", 0, {{"CALI_SERVICES_ENABLE", "event,trace"}});
    {
        CALI_CXX_MARK_SCOPE("outer");
        CALI_CXX_MARK_LOOP_BEGIN(loop, "inner");
    }
    cali::write_report_for_query(channel, "select event.end#loop where event.end#loop format expand", 0, std::cout);
    for (const char *attribute : {"", "loop"}) {
        const auto times = profile.inclusive_region_times(attribute);
        for (const auto &entry : std::get<0>(times)) std::cout << entry.first << (entry.second > 0) << ' ';
        std::cout << (std::get<1>(times) <= std::get<2>(times)) << '\n';
    }
    profile.clear();
    std::cout << std::get<0>(profile.exclusive_region_times()).size() << '\n';
}

int main() {
    run_variants();
    ask_manager();
    ask_channels();
}
