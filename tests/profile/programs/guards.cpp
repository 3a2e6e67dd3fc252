// Scope guards end their regions, also when an exception passes through.
#include <hodo.h>

#include <stdexcept>
#include <string>

static void fail() {
    HODO_FUNCTION();
    HODO_SCOPE(std::string("level ") + std::to_string(2));
    hodo_begin("never ended");
    throw std::runtime_error("expected");
}

int main() {
    hodo::Region outer("main");
    for (int i = 0; i < 3; i++) {
        try {
            fail();
        } catch (const std::runtime_error &) {
        }
    }
}
