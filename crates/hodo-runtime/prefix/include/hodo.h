/* Region annotations for hodo. Link with -lhodo.
 *
 * Nothing is measured unless the program runs under `hodo run` or has HODO_OUTPUT set. Every function may be called
 * from any thread, also before and after main, and leaves errno alone. Names are copied and compared by content.
 */
#ifndef HODO_H
#define HODO_H

#include <stddef.h>
#include <stdint.h>

/* Calling through the global offset table saves a jump. */
#if defined(__has_attribute)
#if __has_attribute(noplt)
#define HODO_API __attribute__((noplt))
#endif
#endif
#ifndef HODO_API
#define HODO_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Begin and end a visit to a region of the calling thread. Regions nest; an end names the innermost one. */
HODO_API void hodo_begin(const char *name);
HODO_API void hodo_end(const char *name);

/* The same, for a name of `length` bytes that needs no terminator. */
HODO_API void hodo_begin_n(const char *name, size_t length);
HODO_API void hodo_end_n(const char *name, size_t length);

/* The same, for guards: the end takes what the begin returned, and closes any region left open inside. */
typedef uint32_t hodo_scope;
HODO_API hodo_scope hodo_begin_scope(const char *name);
HODO_API hodo_scope hodo_begin_scope_n(const char *name, size_t length);
HODO_API void hodo_end_scope(hodo_scope scope);

/* Record a fact about the run, such as its problem size. The latest value of a name stands. */
HODO_API void hodo_set_metadata(const char *name, const char *value);
HODO_API void hodo_set_metadata_int(const char *name, int64_t value);
HODO_API void hodo_set_metadata_double(const char *name, double value);

/* The library's version, such as "0.1.0". */
HODO_API const char *hodo_version(void);

#ifdef __cplusplus
}

namespace hodo {

/* A visit that lasts as long as the object. The name may be a temporary. */
class Region {
public:
    explicit Region(const char *name) : scope_(hodo_begin_scope(name)) {}
    /* For std::string and std::string_view. */
    template <class Text, class = decltype(Text().size())>
    explicit Region(const Text &name) : scope_(hodo_begin_scope_n(name.data(), name.size())) {}
    ~Region() { hodo_end_scope(scope_); }
    Region(const Region &) = delete;
    Region &operator=(const Region &) = delete;

private:
    hodo_scope scope_;
};

} /* namespace hodo */

#define HODO_JOIN_(a, b) a##b
#define HODO_JOIN(a, b) HODO_JOIN_(a, b)
/* A region from here to the end of the scope, with this name or with the function's. */
#define HODO_SCOPE(name) ::hodo::Region HODO_JOIN(hodo_region_, __LINE__)(name)
#define HODO_FUNCTION() HODO_SCOPE(__func__)
#endif

#endif
