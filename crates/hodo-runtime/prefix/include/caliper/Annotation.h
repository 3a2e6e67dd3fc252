// Annotations that follow C++ scopes. Names are copied, so they may be temporaries.
#ifndef CALI_ANNOTATION_H
#define CALI_ANNOTATION_H

#include "cali_functions.h"
#include "common/Variant.h"

extern "C++" {

#include <atomic>
#include <map>
#include <memory>
#include <utility>
#include <vector>

namespace cali {

// A region that lasts as long as the object.
class ScopeAnnotation {
public:
    explicit ScopeAnnotation(const char *name) { cali_begin_region(name); }
    ~ScopeAnnotation() { cali_ext_end_innermost_region(); }
    ScopeAnnotation(const ScopeAnnotation &) = delete;
    ScopeAnnotation &operator=(const ScopeAnnotation &) = delete;
};

// The same, for a function.
class Function {
public:
    Function(const char *name) : scope_(name) {}

private:
    ScopeAnnotation scope_;
};

// A loop on the call path. It ends at end(), or else with its last copy.
class Loop {
public:
    // One numbered pass, which lasts as long as the object.
    class Iteration {
    public:
        Iteration(Iteration &&other) noexcept : attribute_(other.attribute_) { other.attribute_ = CALI_INV_ID; }
        ~Iteration() {
            if (attribute_ != CALI_INV_ID) cali_end(attribute_);
        }

    private:
        friend class Loop;

        Iteration(cali_id_t attribute, int number) : attribute_(attribute) { cali_begin_int(attribute, number); }

        cali_id_t attribute_;
    };

    Loop(const char *name) : visit_(std::make_shared<Visit>(name)) {}
    Loop(const Loop &) = default;
    Loop &operator=(const Loop &) = default;

    Iteration iteration(int number) const { return Iteration(visit_->iteration, number); }
    void end() { visit_->end(); }

private:
    struct Visit {
        explicit Visit(const char *name) : iteration(cali_ext_begin_loop(name)), open(true) {}
        ~Visit() { end(); }
        void end() {
            if (open.exchange(false)) cali_ext_end_loop();
        }

        const cali_id_t iteration;
        std::atomic<bool> open;
    };

    std::shared_ptr<Visit> visit_;
};

// An attribute that its first value creates, with that value's type. Constructing one reads no configuration.
class Annotation {
    class Definition;

public:
    typedef std::map<const char *, Variant> MetadataListType;

    // Ends the annotation's latest value when it is destroyed.
    class Guard {
    public:
        Guard(Annotation &annotation) : definition_(annotation.definition_) {}
        ~Guard() { definition_->end(); }
        Guard(const Guard &) = delete;
        Guard &operator=(const Guard &) = delete;

    private:
        std::shared_ptr<Definition> definition_;
    };
    typedef Guard AutoScope;

    Annotation(const char *name, int properties = CALI_ATTR_DEFAULT)
        : definition_(std::make_shared<Definition>(name, MetadataListType(), properties)) {}
    Annotation(const char *name, const MetadataListType &metadata, int properties = CALI_ATTR_DEFAULT)
        : definition_(std::make_shared<Definition>(name, metadata, properties)) {}
    // Declared so that there is no move, which would leave an unusable object behind.
    Annotation(const Annotation &) = default;
    Annotation &operator=(const Annotation &) = default;

    // The arguments are those of any constructor of Variant.
    Annotation &begin() { return begin(true); }
    template <class... Arguments> Annotation &begin(Arguments &&...arguments) {
        return change(cali_ext_begin, Variant(std::forward<Arguments>(arguments)...));
    }
    template <class... Arguments> Annotation &set(Arguments &&...arguments) {
        return change(cali_ext_set, Variant(std::forward<Arguments>(arguments)...));
    }
    void end() { definition_->end(); }

private:
    class Definition {
    public:
        Definition(const char *name, const MetadataListType &metadata, int properties)
            : name_(name ? name : "(null)"), properties_(properties), id_(CALI_INV_ID) {
            for (const auto &fact : metadata) {
                const Variant &value = fact.second;
                const char *bytes = static_cast<const char *>(value.data());
                const std::string copy = value.has_unmanaged_data() ? std::string(bytes, value.size()) : "";
                facts_.push_back(Fact{fact.first, value, copy});
            }
        }

        cali_id_t id(cali_attr_type type) {
            if (id_.load() == CALI_INV_ID) id_.store(create(type));
            return id_.load();
        }

        // The value may have come through another object, or from C.
        void end() const { id_.load() == CALI_INV_ID ? cali_end_byname(name_.c_str()) : cali_end(id_.load()); }

    private:
        // One item of metadata. It keeps the text that `value` only borrows.
        struct Fact {
            std::string key;
            Variant value;
            std::string bytes;
        };

        cali_id_t create(cali_attr_type type) const {
            if (facts_.empty()) return cali_create_attribute(name_.c_str(), type, properties_);
            std::vector<cali_id_t> keys;
            std::vector<cali_variant_t> values;
            for (const Fact &fact : facts_) {
                keys.push_back(cali_create_attribute(fact.key.c_str(), fact.value.type(), CALI_ATTR_DEFAULT));
                values.push_back(fact.value.c_variant());
                if (fact.value.has_unmanaged_data()) values.back().value.unmanaged_const_ptr = fact.bytes.data();
            }
            return cali_create_attribute_with_metadata(name_.c_str(), type, properties_, static_cast<int>(keys.size()),
                                                       keys.data(), values.data());
        }

        const std::string name_;
        const int properties_;
        std::vector<Fact> facts_;
        std::atomic<cali_id_t> id_;
    };

    Annotation &change(void (*apply)(cali_id_t, cali_variant_t), const Variant &value) {
        apply(definition_->id(value.type()), value.c_variant());
        return *this;
    }

    std::shared_ptr<Definition> definition_;
};

} // namespace cali

} // extern "C++"

#endif
