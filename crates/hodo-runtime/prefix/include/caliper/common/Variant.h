// A value of any attribute type. It borrows its text or bytes, which must outlive it.
#ifndef CALI_VARIANT_H
#define CALI_VARIANT_H

#include "cali_variant.h"

extern "C++" {

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>
#include <type_traits>

namespace cali {

class Variant {
public:
    constexpr Variant() : value_{CALI_TYPE_INV, {0}} {}
    constexpr Variant(const cali_variant_t &value) : value_(value) {}
    explicit Variant(bool value) : value_{CALI_TYPE_BOOL, {value}} {}
    explicit Variant(int value) : value_{CALI_TYPE_INT, {static_cast<uint64_t>(value)}} {}
    explicit Variant(double value) : value_{CALI_TYPE_DOUBLE, {0}} { value_.value.v_double = value; }
    explicit Variant(const char *value) : value_(cali_make_variant_from_string(value)) {}
    explicit Variant(cali_attr_type value) : value_{CALI_TYPE_TYPE, {value}} {}
    template <class Unsigned, typename std::enable_if<std::is_unsigned<Unsigned>::value, int>::type = 0>
    explicit Variant(Unsigned value) : value_{CALI_TYPE_UINT, {value}} {}
    Variant(cali_attr_type type, const void *data, std::size_t size) : value_(cali_make_variant(type, data, size)) {}

    bool empty() const { return value_.type_and_size == 0; }
    operator bool() const { return !empty(); }
    bool has_unmanaged_data() const { return type() == CALI_TYPE_STRING || type() == CALI_TYPE_USR; }

    cali_variant_t c_variant() const { return value_; }
    cali_attr_type type() const { return static_cast<cali_attr_type>(value_.type_and_size & CALI_VARIANT_TYPE_MASK); }
    const void *data() const { return cali_variant_get_data(&value_); }
    std::size_t size() const { return cali_variant_get_size(value_); }
    void *get_ptr() const { return cali_variant_get_ptr(value_); }

    // A value that has no such form gives zero, and sets `*ok` to false.
    int to_int(bool *ok = nullptr) const { return cali_variant_to_int(value_, ok); }
    int64_t to_int64(bool *ok = nullptr) const { return cali_variant_to_int64(value_, ok); }
    uint64_t to_uint(bool *ok = nullptr) const { return cali_variant_to_uint(value_, ok); }
    bool to_bool(bool *ok = nullptr) const { return cali_variant_to_bool(value_, ok); }
    double to_double(bool *ok = nullptr) const { return cali_variant_to_double(value_, ok); }
    cali_attr_type to_attr_type(bool *ok = nullptr) const { return cali_variant_to_type(value_, ok); }

    cali_id_t to_id(bool *ok = nullptr) const {
        bool own = false;
        bool &valid = ok ? *ok : own;
        const cali_id_t id = to_uint(&valid);
        return valid ? id : CALI_INV_ID;
    }

    std::string to_string() const {
        const char *bytes = static_cast<const char *>(data());
        std::string text;
        switch (type()) {
        case CALI_TYPE_INT: return std::to_string(to_int64());
        case CALI_TYPE_UINT: return std::to_string(to_uint());
        case CALI_TYPE_DOUBLE: return std::to_string(to_double());
        case CALI_TYPE_BOOL: return to_bool() ? "true" : "false";
        case CALI_TYPE_TYPE: return cali_type2string(to_attr_type());
        case CALI_TYPE_ADDR:
        case CALI_TYPE_PTR: return hexadecimal(value_.value.v_uint, 1);
        case CALI_TYPE_STRING: return text.assign(bytes, size() - (size() > 0 && bytes[size() - 1] == '\0'));
        case CALI_TYPE_USR:
            for (std::size_t index = 0; index < size(); ++index)
                text += hexadecimal(static_cast<unsigned char>(bytes[index]), 2) + ':';
            break;
        case CALI_TYPE_INV: break;
        }
        return text;
    }

    // Empty if `text` does not start with such a value.
    static Variant from_string(cali_attr_type type, const char *text) {
        const std::string word(text);
        char *rest = nullptr;
        cali_variant_t number = {type, {0}};
        switch (type) {
        case CALI_TYPE_STRING: return Variant(text);
        case CALI_TYPE_TYPE: return cali_string2type(text) ? Variant(cali_string2type(text)) : Variant();
        case CALI_TYPE_BOOL:
            if (word == "true" || word == "t" || word == "false" || word == "f") return Variant(word[0] == 't');
            number.value.v_bool = std::strtoll(text, &rest, 10) != 0;
            break;
        case CALI_TYPE_INT: number.value.v_int = std::strtoll(text, &rest, 10); break;
        case CALI_TYPE_UINT: number.value.v_uint = std::strtoull(text, &rest, 10); break;
        case CALI_TYPE_ADDR: number.value.v_uint = std::strtoull(text, &rest, 16); break;
        case CALI_TYPE_DOUBLE: number.value.v_double = std::strtod(text, &rest); break;
        case CALI_TYPE_INV:
        case CALI_TYPE_USR:
        case CALI_TYPE_PTR: return Variant();
        }
        return rest == text ? Variant() : Variant(number);
    }

    // The same value, with its text or bytes copied to `storage`, which needs size() bytes.
    Variant copy(void *storage) const {
        return has_unmanaged_data() ? Variant(type(), memcpy(storage, data(), size()), size()) : *this;
    }

    std::size_t pack(unsigned char *buffer) const { return cali_variant_pack(value_, buffer); }
    static Variant unpack(const unsigned char *buffer, std::size_t *used, bool *ok = nullptr) {
        return cali_variant_unpack(buffer, used, ok);
    }

    friend bool operator==(const Variant &a, const Variant &b) { return cali_variant_eq(a.value_, b.value_); }
    friend bool operator!=(const Variant &a, const Variant &b) { return !(a == b); }
    friend bool operator<(const Variant &a, const Variant &b) { return cali_variant_compare(a.value_, b.value_) < 0; }
    friend bool operator>(const Variant &a, const Variant &b) { return b < a; }
    friend std::ostream &operator<<(std::ostream &stream, const Variant &value) { return stream << value.to_string(); }

private:
    static std::string hexadecimal(unsigned long long number, int width) {
        char digits[17];
        std::snprintf(digits, sizeof digits, "%0*llx", width, number);
        return digits;
    }

    cali_variant_t value_;
};

} // namespace cali

} // extern "C++"

#endif
