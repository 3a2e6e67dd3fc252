// The ways in which well-known codes use the annotations.
extern "C++" {
#include <caliper/cali.h>
}

#include <cstdio>
#include <stdexcept>
#include <thread>

static cali::Annotation timer("timer", CALI_ATTR_SCOPE_PROCESS | CALI_ATTR_NESTED);

static struct OutsideMain {
    OutsideMain() { cali::Annotation::Guard guard(timer.begin("before main")); }
    ~OutsideMain() { CALI_CXX_MARK_SCOPE("after main"); }
} outside_main;

struct Members {
    cali::Function function;
    cali::ScopeAnnotation scope;
    Members() : function(std::string("a temporary name that needs the heap").c_str()), scope("member") {}
};

static void fail() {
    CALI_CXX_MARK_FUNCTION;
    CALI_CXX_MARK_LOOP_BEGIN(tries, "tries");
    CALI_CXX_MARK_LOOP_ITERATION(tries, 0u);
    throw std::runtime_error("unwinds");
}

static void count_by_name() {
    for (int turn = 0; turn < 500; ++turn) {
        CALI_CXX_MARK_SCOPE("worker");
        const std::string name = "counter " + std::to_string(turn);
        cali_begin_int_byname(name.c_str(), turn);
        if (cali_variant_to_int(cali_get(cali_find_attribute(name.c_str())), nullptr) != turn) std::abort();
        cali_end_byname(name.c_str());
    }
}

int main(int argc, char **) {
    char name[16];
    for (int level = 0; level < 4; ++level) {
        std::snprintf(name, sizeof name, "level-%d", level % 2);
        CALI_MARK_BEGIN(name);
        CALI_MARK_END(name);
    }
    const int value = (CALI_MARK_BEGIN("comma"), CALI_MARK_END("comma"), argc);
    CALI_WRAP_STATEMENT("wrapped", const int twice = 2 * value);
    { Members members; }
    try {
        fail();
    } catch (const std::runtime_error &) {
        CALI_CXX_MARK_SCOPE("caught");
    }
    switch (twice) {
    default:
        CALI_MARK_LOOP_BEGIN(unnumbered, "größe");
        CALI_MARK_LOOP_END(unnumbered);
    }
    std::thread first(count_by_name), second(count_by_name);
    first.join();
    second.join();
}
