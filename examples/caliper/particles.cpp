// Falling particles, annotated in C++. The command line says what to measure:
//   ./particles runtime-report
#include <caliper/cali-manager.h>
#include <caliper/cali.h>

#include <iostream>
#include <vector>

namespace {

struct Particle {
    double height, speed;
};

void push(std::vector<Particle> &particles, const char *species) {
    CALI_CXX_MARK_FUNCTION;
    // A nested attribute's values appear on the call path, like regions.
    cali::Annotation::Guard guard(cali::Annotation("species", CALI_ATTR_NESTED).begin(species));
    for (Particle &particle : particles) particle.height += particle.speed -= 1;
}

double simulate(int steps) {
    CALI_CXX_MARK_FUNCTION;
    std::vector<Particle> ions, electrons;
    {
        CALI_CXX_MARK_SCOPE("fill");
        ions.assign(100, Particle{50, 0});
        electrons = ions;
    }
    CALI_CXX_MARK_LOOP_BEGIN(time, "time");
    for (int step = 0; step < steps; ++step) {
        CALI_CXX_MARK_LOOP_ITERATION(time, step);
        push(ions, "ions");
        push(electrons, "electrons");
    }
    CALI_CXX_MARK_LOOP_END(time);
    return ions.front().height;
}

} // namespace

int main(int argc, char **argv) {
    cali::ConfigManager manager;
    if (argc > 1 && !manager.add(argv[1])) {
        std::cerr << manager.error_msg() << '\n';
        return 2;
    }
    manager.start();
    cali_set_global_double_byname("start.height", 50);
    std::cout << "height: " << simulate(3) << std::endl;
    manager.flush();
}
