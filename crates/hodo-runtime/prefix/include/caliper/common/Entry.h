// An attribute with a value.
#ifndef CALI_ENTRY_H
#define CALI_ENTRY_H

#include "Attribute.h"

extern "C++" {

namespace cali {

class Entry {
public:
    constexpr Entry() : attribute_(), value_() {}
    Entry(const Attribute &attribute, const Variant &value) : attribute_(attribute), value_(value) {}

    bool empty() const { return !attribute_; }
    cali_id_t attribute() const { return attribute_.id(); }
    Variant value() const { return value_; }

    // The value or the entry if it is of that attribute; otherwise an empty one.
    Variant value(cali_id_t id) const { return id == attribute() ? value_ : Variant(); }
    Variant value(const Attribute &wanted) const { return value(wanted.id()); }
    Entry get(const Attribute &wanted) const { return wanted == attribute_ ? *this : Entry(); }

    friend bool operator==(const Entry &a, const Entry &b) {
        return a.attribute_ == b.attribute_ && a.value_ == b.value_;
    }
    friend bool operator!=(const Entry &a, const Entry &b) { return !(a == b); }

private:
    Attribute attribute_;
    Variant value_;
};

} // namespace cali

} // extern "C++"

#endif
