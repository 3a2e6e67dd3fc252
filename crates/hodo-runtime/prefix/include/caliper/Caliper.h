// Attributes and their values from C++. The classes for writing Caliper services are not offered.
#ifndef CALI_CALIPER_H
#define CALI_CALIPER_H

#include "common/Entry.h"

extern "C++" {

#include <vector>

namespace cali {

// A way to the process's one state; it holds nothing itself.
class Caliper {
public:
    Caliper() { cali_init(); }
    static Caliper instance() { return Caliper(); }
    static bool is_initialized() { return cali_is_initialized() != 0; }
    operator bool() const { return is_initialized(); }

    // If the name exists, this returns that attribute unchanged. `keys` and `values` hold `count` facts about it.
    Attribute create_attribute(const std::string &name, cali_attr_type type, int properties = CALI_ATTR_DEFAULT,
                               int count = 0, const Attribute *keys = nullptr, const Variant *values = nullptr) {
        if (count <= 0) return Attribute(cali_create_attribute(name.c_str(), type, properties));
        std::vector<cali_id_t> ids;
        std::vector<cali_variant_t> variants;
        for (int index = 0; index < count; ++index) {
            ids.push_back(keys[index].id());
            variants.push_back(values[index].c_variant());
        }
        return Attribute(
            cali_create_attribute_with_metadata(name.c_str(), type, properties, count, ids.data(), variants.data()));
    }

    Attribute get_attribute(cali_id_t id) const { return cali_attribute_name(id) ? Attribute(id) : Attribute(); }
    Attribute get_attribute(const std::string &name) const { return Attribute(cali_find_attribute(name.c_str())); }

    std::vector<Attribute> get_all_attributes() const {
        std::vector<Attribute> all;
        while (const Attribute next = get_attribute(all.size())) all.push_back(next);
        return all;
    }

    void begin(const Attribute &attribute, const Variant &value) { cali_ext_begin(attribute.id(), value.c_variant()); }
    void set(const Attribute &attribute, const Variant &value) { cali_ext_set(attribute.id(), value.c_variant()); }
    void end(const Attribute &attribute) { cali_end(attribute.id()); }

    // Sets the value, and returns the one before. Another thread may come between the two.
    Variant exchange(const Attribute &attribute, const Variant &value) {
        const Variant previous = get(attribute).value();
        set(attribute, value);
        return previous;
    }

    // The attribute's latest value, or an empty entry.
    Entry get(const Attribute &attribute) {
        const Variant value = cali_get(attribute.id());
        return value.empty() ? Entry() : Entry(attribute, value);
    }

    // The innermost step of the call path.
    Entry get_path_node() { return get(Attribute(cali_ext_innermost_attribute())); }

    std::vector<Entry> get_globals() {
        std::vector<Entry> globals;
        for (const Attribute &attribute : get_all_attributes())
            if (attribute.is_global() && !get(attribute).empty()) globals.push_back(get(attribute));
        return globals;
    }
};

} // namespace cali

} // extern "C++"

#endif
