// Prints an address inside two inlined calls. The tests know the line numbers.
#include <cstdio>

__attribute__((noinline)) void print_caller() { std::printf("%p\n", (char *)__builtin_return_address(0) - 1); }

namespace mesh {
template <typename Number> __attribute__((always_inline)) inline void inner(Number) {
    print_caller();
}

struct Grid {
    __attribute__((always_inline)) void middle() {
        inner(1.0);
    }
};

__attribute__((noinline)) void outer(int) {
    Grid().middle();
    std::fflush(stdout);
}
} // namespace mesh

int main(int count, char **) { mesh::outer(count); }
