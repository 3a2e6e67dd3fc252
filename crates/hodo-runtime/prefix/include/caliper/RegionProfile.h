// Lets a program look at the times of its own regions.
#ifndef CALI_REGIONPROFILE_H
#define CALI_REGIONPROFILE_H

#include "ChannelController.h"

extern "C++" {

#include <cstring>
#include <tuple>

namespace cali {

class RegionProfile : public ChannelController {
public:
    // In seconds: the time by region name, the time in any region, and that with the time outside them.
    typedef std::tuple<std::map<std::string, double>, double, double> region_profile_t;

    RegionProfile() : ChannelController(detail::Adopted{cali_ext_create_region_profile()}) {}

    // `attribute` chooses one kind of region, such as "loop"; by default all count.
    region_profile_t exclusive_region_times(const std::string &attribute = "") { return times(false, attribute); }
    region_profile_t inclusive_region_times(const std::string &attribute = "") { return times(true, attribute); }

    void clear() { cali_ext_channel_clear(channel_id()); }

private:
    region_profile_t times(bool inclusive, const std::string &attribute) const {
        detail::Reply reply;
        cali_ext_region_times(channel_id(), inclusive, attribute.c_str(), reply.place());
        const std::string entries = reply.text();
        region_profile_t profile;
        double *const totals[] = {&std::get<1>(profile), &std::get<2>(profile)};
        for (size_t at = 0, index = 0; at < entries.size(); ++index) {
            const std::string name = &entries[at + sizeof(double)];
            std::memcpy(index < 2 ? totals[index] : &std::get<0>(profile)[name], &entries[at], sizeof(double));
            at += sizeof(double) + name.size() + 1;
        }
        return profile;
    }
};

} // namespace cali

} // extern "C++"

#endif
