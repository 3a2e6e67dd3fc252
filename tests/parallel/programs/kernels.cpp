// One of everything that Kokkos tells its tools. It prints a sum.
#include <Kokkos_Core.hpp>
#include <cstdio>

int main(int count, char **words) {
    Kokkos::ScopeGuard guard(count, words);
    namespace Tools = Kokkos::Tools;
    uint32_t section = 0;
    Tools::declareMetadata("mesh", "coarse");
    Tools::createProfileSection("overlap", &section);

    Tools::pushRegion("setup");
    Kokkos::View<double *> from(Kokkos::ViewAllocateWithoutInitializing("from"), 1000);
    Kokkos::View<double *> to(Kokkos::ViewAllocateWithoutInitializing("to"), 1000);
    Tools::startSection(section);
    Tools::popRegion();

    Tools::pushRegion("solve");
    for (int step = 0; step < 3; step++) Kokkos::parallel_for("fill", 1000, [=](int i) { from(i) = step; });
    Tools::stopSection(section);
    Kokkos::deep_copy(to, from);
    double sum = 0;
    Kokkos::parallel_scan("prefix", 1000, [=](int i, double &part, bool) { part += to(i); });
    Kokkos::parallel_reduce("sum", 1000, [=](int i, double &part) { part += to(i); }, sum);
    uint64_t fence = 0;
    Tools::beginFence("wait", 0, &fence);
    Tools::endFence(fence);
    Tools::markEvent("converged");
    Tools::popRegion();

    Tools::destroyProfileSection(section);
    std::printf("%g\n", sum);
}
