// Entries that no compiler can be made to write on demand, and a caller that trusts every register. Only x86-64.
#include <string.h>

#include "harmless.h"

#define FUNCTION(name, body) \
    __asm__(".text\n.p2align 4\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" body "\n.size " #name ", . - " #name); \
    long name(long)

long value = 7;
APART long twice(long x) { return 2 * x; }
long (*pointer)(long) = twice;

FUNCTION(t_relative, "endbr64; cmpq $7, value(%rip); sete %al; movzbl %al, %eax; ret");
FUNCTION(t_short_branch, "test %edi, %edi; jz 1f; mov $5, %eax; ret; 1: mov $6, %eax; ret");
FUNCTION(t_near_branch, "test %edi, %edi; {disp32} js 1f; mov $5, %eax; ret; 1: mov $6, %eax; ret");
FUNCTION(t_call, "push %rbx; call twice; pop %rbx; inc %rax; ret");
FUNCTION(t_indirect_call, "push %rbx; call *pointer(%rip); pop %rbx; inc %rax; ret");
FUNCTION(t_jump, "{disp32} jmp t_call");
FUNCTION(t_red_zone, "mov %rdi, -128(%rsp); mov %rdi, -8(%rsp); mov -128(%rsp), %rax; add -8(%rsp), %rax; ret");
FUNCTION(t_nothing, "nopl 0(%rax, %rax); nop; ret");

FUNCTION(t_short, "mov %edi, %eax; ret");
FUNCTION(t_loop, "xor %eax, %eax; 1: add %rdi, %rax; dec %rdi; jnz 1b; ret");
FUNCTION(t_loop_to_entry, "1: dec %rdi; jnz 1b; mov $3, %eax; ret");
FUNCTION(t_entered, "inc %rdi; .Linside: lea 1(%rdi), %rax; ret");
FUNCTION(enter_it, "jmp .Linside");
FUNCTION(t_table, "xor %eax, %eax; 1: inc %eax; lea 3f(%rip), %rdx; cmp %edi, %eax; sete %cl; movzbl %cl, %ecx;"
                  "movslq (%rdx, %rcx, 4), %rcx; add %rdx, %rcx; jmp *%rcx; 2: ret;"
                  ".section .rodata; 3: .long 1b - 3b, 2b - 3b; .text");
FUNCTION(t_count_branch, "mov %edi, %ecx; jrcxz 1f; inc %ecx; 1: mov %ecx, %eax; ret");
FUNCTION(t_who_calls, "mov (%rsp), %rax; nop; ret");
FUNCTION(t_passes_caller_on, "{disp32} jmp t_who_calls");

// Fills the registers from its argument, calls on a stack that is out of alignment, and stores them back.
FUNCTION(trust,
         "push %rbx; push %rbx; mov %rdi, %rbx;"
         ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movups 16 * \\n(%rbx), %xmm\\n; .endr;"
         ".set at, 256; .irp r, rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11; mov at(%rbx), %\\r; .set at, at + 8; .endr;"
         "pushq 328(%rbx); popfq; call t_nothing; pushfq; popq 328(%rbx); andq $0x8d5, 328(%rbx);"
         ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movups %xmm\\n, 16 * \\n(%rbx); .endr;"
         ".set at, 256; .irp r, rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11; mov %\\r, at(%rbx); .set at, at + 8; .endr;"
         "pop %rbx; pop %rbx; ret");

int main(void) {
    for (long i = 1; i <= 10; i++) {
        CHECK(t_relative(0) == 1 && t_short_branch(i % 2) == 6 - i % 2 && t_near_branch(i - 6) == 5 + (i < 6));
        CHECK(t_indirect_call(i) == 2 * i + 1 && t_jump(i) == 2 * i + 1 && t_red_zone(i) == 2 * i);
        CHECK(t_short(i) == i && t_loop(4) == 10 && t_loop_to_entry(i) == 3 && t_table(i) == i);
        CHECK(t_entered(i) == i + 2 && enter_it(i) == i + 1 && t_count_branch(i) == i + 1);
        CHECK(labs(t_who_calls(0) - (long)main) < 4096 && labs(t_passes_caller_on(0) - (long)main) < 4096);
        unsigned long before[42], after[42];
        for (int word = 0; word < 42; word++) after[word] = before[word] = 0x9e3779b97f4a7c15 * (42 * i + word);
        after[41] = before[41] &= 0x8d5;
        trust((long)after);
        CHECK(memcmp(before, after, sizeof before) == 0);
    }
    return 0;
}
