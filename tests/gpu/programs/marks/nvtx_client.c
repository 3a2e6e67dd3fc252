/* Uses NVTX in every form, and checks what the calls return. It knows nothing of hodo. */
#define _GNU_SOURCE
#include <errno.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define EVENT(type, member, text) \
    (&(nvtxEventAttributes_t){ \
        .version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = (type), .message.member = (text)})
#define ASCII(text) EVENT(NVTX_MESSAGE_TYPE_ASCII, ascii, text)
#define WIDE(text) EVENT(NVTX_MESSAGE_TYPE_UNICODE, unicode, text)
#define REGISTERED(handle) EVENT(NVTX_MESSAGE_TYPE_REGISTERED, registered, handle)

static void forms(void) {
    nvtxDomainHandle_t solver = nvtxDomainCreateA("solver"), same = nvtxDomainCreateW(L"solver");
    char buffer[] = "a registered name of some length";
    nvtxStringHandle_t handle = nvtxDomainRegisterStringA(solver, buffer);
    CHECK(solver && handle);
    strcpy(buffer, "reused");
    errno = EDOM;
    for (int i = 0; i < 100; i++) {
        CHECK(nvtxRangePushA("a") == 0);
        CHECK(nvtxRangePushW(L"\u00e4\u4e2d") == 1);
        CHECK(nvtxDomainRangePushEx(solver, REGISTERED(handle)) == 0);
        CHECK(nvtxDomainRangePop(same) == 0);
        CHECK(nvtxRangePop() == 1);
        CHECK(nvtxDomainRangePop(NULL) == 0);
        CHECK(nvtxRangePushEx(i % 2 ? ASCII("ex") : WIDE(L"ex")) == 0);
        nvtxMarkA("mark");
        nvtxMarkW(L"mark");
        nvtxMarkEx(ASCII("mark"));
        nvtxDomainMarkEx(solver, REGISTERED(nvtxDomainRegisterStringW(solver, L"mark")));
        CHECK(nvtxRangePop() == 0);
    }
    CHECK(nvtxRangePushEx(EVENT(NVTX_MESSAGE_UNKNOWN, ascii, NULL)) == 0 && nvtxRangePop() == 0);
    CHECK(errno == EDOM);
    nvtxDomainDestroy(solver);
}

static nvtxRangeId_t started[3];

static void *end_them(void *unused) {
    nvtxNameOsThreadW((uint32_t)pthread_self(), L"the one that ends them");
    nvtxMarkA("ending");
    nap(30);
    for (int i = 0; i < 3; i++) nvtxRangeEnd(started[i]);
    return unused;
}

static void detached(void) {
    pthread_t thread;
    nvtxNameOsThreadA((uint32_t)gettid(), "the one that starts them");
    nvtxRangePushA("post");
    started[0] = nvtxRangeStartA("transfer");
    started[1] = nvtxRangeStartW(L"transfer");
    started[2] = nvtxRangeStartEx(ASCII("transfer"));
    nvtxRangePop();
    CHECK(started[0] && started[1] != started[0] && started[2] != started[1]);
    pthread_create(&thread, NULL, end_them, NULL);
    pthread_join(thread, NULL);
    nvtxRangeEnd(started[0]);
    nvtxRangeEnd(0);
    nvtxDomainHandle_t domain = nvtxDomainCreateA("io");
    nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, ASCII("write")));
    nvtxRangeStartA("endless");
    nvtxRangeId_t ended = nvtxRangeStartA("some");
    nvtxRangeStartA("some");
    nvtxRangeStartA("some");
    nvtxRangeEnd(ended);
    nap(20);
}

/* Each name comes when another that is nearly the same is expected, and ends where no more can be read. */
static void alike(void) {
    size_t page = sysconf(_SC_PAGESIZE);
    char *start = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED && mprotect(start + page, page, PROT_NONE) == 0);
    for (int length = 15; length <= 34; length++) {
        char usual[40] = "";
        memset(usual, 'a', length);
        for (int place = 0; place <= length + 1; place++) {
            for (int i = 0; i < 4; i++) nvtxRangePushA(usual), nvtxRangePop();
            int own = place < length ? length : place == length ? length + 1 : length - 1;
            char *other = start + page - own - 1;
            memset(other, 'a', own);
            if (place <= length) other[place] = 'b';
            nvtxRangePushA(other), nvtxRangePop();
        }
    }
}

/* Makes two call paths in each step. */
static void numbered(void) {
    for (int step = 0; step < 50300; step++) {
        char name[20];
        sprintf(name, "step %d", step);
        CHECK(nvtxRangePushA(name) == 0 && nvtxRangePushA("solve") == 1 && nvtxRangePop() == 1 && nvtxRangePop() == 0);
    }
    nvtxMarkA("new");
    nvtxRangeEnd(nvtxRangeStartA("newer"));
    nvtxMarkA("step 0");
}

static void forked(void) {
    nvtxRangePushA("both");
    nvtxRangeId_t id = nvtxRangeStartA("parent's");
    pid_t child = fork();
    CHECK(nvtxRangePushA(child ? "parent" : "child") == 1 && nvtxRangePop() == 1 && nvtxRangePop() == 0);
    nvtxRangeEnd(id);
    int status = 0;
    CHECK(!child || (waitpid(child, &status, 0) == child && status == 0));
}

static void wrong(void) {
    CHECK(nvtxRangePop() < 0);
    nvtxRangePushA("outer");
    CHECK(nvtxDomainRangePop(nvtxDomainCreateA("other")) < 0);
    CHECK(nvtxRangePushA(NULL) == 1 && nvtxRangePop() == 1);
    for (int i = 1; i < 5000; i++) CHECK(nvtxRangePushA("deep") == i);
    for (int i = 4999; i > 0; i--) CHECK(nvtxRangePop() == i);
    nvtxMarkA("back");
    CHECK(nvtxRangePop() == 0);
}

int main(int count, char **words) {
    CHECK(count == 2);
    if (!strcmp(words[1], "forms")) forms();
    if (!strcmp(words[1], "detached")) detached();
    if (!strcmp(words[1], "alike")) alike();
    if (!strcmp(words[1], "numbered")) numbered();
    if (!strcmp(words[1], "fork")) forked();
    if (!strcmp(words[1], "wrong")) wrong();
    if (!strcmp(words[1], "unheard")) CHECK(nvtxRangePushA("a") == NVTX_NO_PUSH_POP_TRACKING);
}
