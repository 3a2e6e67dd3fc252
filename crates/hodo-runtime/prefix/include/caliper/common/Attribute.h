// A name for values, with a type and properties. Caliper::create_attribute makes one.
#ifndef CALI_ATTRIBUTE_H
#define CALI_ATTRIBUTE_H

#include "../cali_functions.h"
#include "Variant.h"

extern "C++" {

namespace cali {

class Attribute {
public:
    constexpr Attribute() : id_(CALI_INV_ID) {}

    operator bool() const { return id_ != CALI_INV_ID; }
    cali_id_t id() const { return id_; }
    const char *name_c_str() const { return cali_attribute_name(id_); }
    std::string name() const { return *this ? name_c_str() : ""; }
    cali_attr_type type() const { return cali_attribute_type(id_); }
    int properties() const { return cali_attribute_properties(id_); }

    // The metadata that it was created with under `key`, or an empty variant.
    Variant get(const Attribute &key) const { return cali_ext_attribute_metadata(id_, key.id_); }

    bool store_as_value() const { return has(CALI_ATTR_ASVALUE); }
    bool is_autocombineable() const { return !has(CALI_ATTR_ASVALUE | CALI_ATTR_NOMERGE); }
    bool skip_events() const { return has(CALI_ATTR_SKIP_EVENTS); }
    bool is_hidden() const { return has(CALI_ATTR_HIDDEN); }
    bool is_nested() const { return has(CALI_ATTR_NESTED); }
    bool is_global() const { return has(CALI_ATTR_GLOBAL); }
    int level() const { return (properties() & CALI_ATTR_LEVEL_MASK) / CALI_ATTR_LEVEL_1; }

    friend bool operator==(const Attribute &a, const Attribute &b) { return a.id_ == b.id_; }
    friend bool operator!=(const Attribute &a, const Attribute &b) { return a.id_ != b.id_; }
    friend bool operator<(const Attribute &a, const Attribute &b) { return a.id_ < b.id_; }

    friend std::ostream &operator<<(std::ostream &stream, const Attribute &attribute) {
        char properties[256];
        cali_prop2string(attribute.properties(), properties, sizeof properties);
        return stream << "{ \"id\" : " << attribute.id_ << ", \"name\" : \"" << attribute.name() << "\", \"type\" : \""
                      << cali_type2string(attribute.type()) << "\", \"properties\" : \"" << properties << "\" }";
    }

private:
    friend class Caliper;

    explicit Attribute(cali_id_t id) : id_(id) {}
    bool has(int any) const { return (properties() & any) != 0; }

    cali_id_t id_;
};

} // namespace cali

} // extern "C++"

#endif
