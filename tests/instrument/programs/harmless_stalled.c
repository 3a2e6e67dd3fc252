// As a library, its constructor leaves a thread asleep on a page fault inside a prologue. As a program, it loads that.
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harmless.h"

#ifdef LIBRARY
int t_load(const int *);
__asm__(".text\n.globl t_load\n.hidden t_load\n.type t_load, @function\n.p2align 4\n"
        "t_load: .cfi_startproc\npush %rbp\nmov (%rdi), %eax\nadd $7, %eax\npop %rbp\nret\n"
        ".cfi_endproc\n.size t_load, . - t_load");

static int faults;
static pthread_t thread;

static void *load(void *page) {
    CHECK(t_load(page) == 7);
    return NULL;
}

__attribute__((constructor)) static void start(void) {
    void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct uffdio_register range = {.range = {(size_t)page, 4096}, .mode = UFFDIO_REGISTER_MODE_MISSING};
    faults = syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
    ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API});
    int stalls = ioctl(faults, UFFDIO_REGISTER, &range) == 0;
    pthread_create(&thread, NULL, load, page);
    struct uffd_msg fault;
    if (stalls) CHECK(read(faults, &fault, sizeof fault) > 0);
    else puts("no userfaultfd");
}

void finish(void) {
    close(faults);
    pthread_join(thread, NULL);
    CHECK(t_load(&(int){1}) == 8);
}
#else
int main(void) {
    ((void (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "finish"))();
}
#endif
