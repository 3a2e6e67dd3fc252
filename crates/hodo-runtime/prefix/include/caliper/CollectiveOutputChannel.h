// A channel whose output is reduced over a communicator of the program's choice.

// Before the guard, since it includes this file.
#include "cali-mpi.h"

#if defined(MPI_VERSION) && !defined(CALI_COLLECTIVE_CHANNEL_CONTROLLER_H)
#define CALI_COLLECTIVE_CHANNEL_CONTROLLER_H

#include "ConfigManager.h"

extern "C++" {

#include <tuple>

namespace cali {

// Flushing is collective, and rank 0 of the communicator writes. With MPI_COMM_NULL, each process writes its own.
class CollectiveOutputChannel {
public:
    // Null unless the channel has an output for all ranks. The result shares the channel.
    static std::shared_ptr<CollectiveOutputChannel> from(const std::shared_ptr<ChannelController> &channel) {
        const bool reduces = channel && cali_ext_channel_make_collective(channel->made_id());
        return std::shared_ptr<CollectiveOutputChannel>(reduces ? new CollectiveOutputChannel(channel) : nullptr);
    }

    virtual ~CollectiveOutputChannel() {}

    virtual void start() { channel_->start(); }
    virtual void stop() { channel_->stop(); }

    // Writes where the channel's configuration says.
    virtual void collective_flush(MPI_Comm communicator) { flush(communicator, nullptr); }

    // The other ranks leave `out` alone.
    std::ostream &collective_flush(std::ostream &out, MPI_Comm communicator) {
        detail::Reply report;
        flush(communicator, report.place());
        const std::string text = report.text();
        return text.empty() ? out : out << text;
    }

private:
    explicit CollectiveOutputChannel(const std::shared_ptr<ChannelController> &channel) : channel_(channel) {}

    // A communicator is a pointer in some libraries, and an int in others.
    static uintptr_t word(const void *handle) { return reinterpret_cast<uintptr_t>(handle); }
    static uintptr_t word(int handle) { return static_cast<unsigned>(handle); }

    void flush(MPI_Comm communicator, cali_SHROUD_array *report) {
        cali_ext_channel_collective_flush(channel_->made_id(), word(communicator), report);
    }

    std::shared_ptr<ChannelController> channel_;
};

// The first channel of a config string, or null and what is wrong.
inline std::pair<std::shared_ptr<CollectiveOutputChannel>, std::string>
make_collective_output_channel(const char *config) {
    ConfigManager manager;
    const ConfigManager::ChannelList channels = manager.parse(config);
    if (manager.error()) return {nullptr, manager.error_msg()};
    if (channels.empty()) return {nullptr, "No config specified"};
    const std::shared_ptr<CollectiveOutputChannel> channel = CollectiveOutputChannel::from(channels.front());
    return {channel, channel ? "" : "Cannot create CollectiveOutputChannel from " + channels.front()->name()};
}

} // namespace cali

} // extern "C++"

#endif
