// NVTX's C++ interface, and beside it a second binary with its own copy of NVTX: the library given as argument.
#include <dlfcn.h>

#include <nvtx3/nvtx3.hpp>

#include "check.h"

struct solver {
    static constexpr const char *name = "solver";
};

static void solve() { NVTX3_FUNC_RANGE_IN(solver); }

int main(int count, char **words) {
    nvtx3::scoped_range whole{"whole"};
    void *library = count == 2 ? dlopen(words[1], RTLD_NOW) : nullptr;
    CHECK(library);
    auto push = reinterpret_cast<int (*)(const char *)>(dlsym(library, "nvtxRangePushA"));
    auto pop = reinterpret_cast<int (*)()>(dlsym(library, "nvtxRangePop"));
    for (int i = 0; i < 7; i++) {
        CHECK(push("interop") == 1);
        solve();
        CHECK(pop() == 1);
    }
}
