// A manager that lives before and after main, and forks while other threads start, stop and flush theirs.
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

static struct Measurement {
    cali::ConfigManager manager{"runtime-profile(output=whole,region.count)"};
    Measurement() {
        manager.start();
        CALI_MARK_BEGIN("static");
    }
    ~Measurement() {
        CALI_MARK_END("static");
        manager.flush();
    }
} measurement;

static std::atomic<bool> done(false);

static void measure_once() {
    cali::ConfigManager manager("spot(output=/dev/null,timeseries)");
    manager.start();
    CALI_CXX_MARK_LOOP_BEGIN(loop, "busy");
    CALI_CXX_MARK_LOOP_END(loop);
    manager.flush();
}

static void measure_often() {
    while (!done) measure_once();
}

int main() {
    std::thread first(measure_often), second(measure_often);
    int failures = 0;
    for (int turn = 0; turn < 50; ++turn) {
        CALI_CXX_MARK_SCOPE("forking");
        if (fork() == 0) {
            alarm(60);
            measure_once();
            _exit(0);
        }
        int status = 0;
        wait(&status);
        failures += status != 0;
    }
    done = true;
    first.join();
    second.join();
    return failures;
}
