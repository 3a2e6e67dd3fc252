// Runs a ConfigManager's channels on a communicator of the program's choice.

// Before the guard, since it includes this file.
#include "cali-mpi.h"

#if defined(MPI_VERSION) && !defined(CALI_MPI_CHANNEL_MANAGER_H)
#define CALI_MPI_CHANNEL_MANAGER_H

#include "CollectiveOutputChannel.h"

extern "C++" {

namespace cali {

// Copies share one manager. With MPI_COMM_NULL it does nothing.
class MpiChannelManager {
public:
    explicit MpiChannelManager(MPI_Comm communicator)
        : communicator_(communicator), channels_(std::make_shared<std::vector<Channel>>()) {}

    void add(const ConfigManager &manager) {
        for (const ConfigManager::ChannelPtr &channel : manager.get_all_channels()) add(channel);
    }

    void add(const std::shared_ptr<ChannelController> &channel) {
        if (channel && communicator_ != MPI_COMM_NULL)
            channels_->push_back(Channel(channel, CollectiveOutputChannel::from(channel)));
    }

    void start() {
        for (const Channel &channel : *channels_) channel.first->start();
    }

    void stop() {
        for (const Channel &channel : *channels_) channel.first->stop();
    }

    // All ranks of the communicator must call it. A channel without an output for all ranks writes on each.
    void collective_flush() {
        for (const Channel &channel : *channels_)
            channel.second ? channel.second->collective_flush(communicator_) : channel.first->flush();
    }

private:
    typedef std::pair<std::shared_ptr<ChannelController>, std::shared_ptr<CollectiveOutputChannel>> Channel;

    MPI_Comm communicator_;
    std::shared_ptr<std::vector<Channel>> channels_;
};

} // namespace cali

} // extern "C++"

#endif
