/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Checks the simulated core from within, over and over, under a fast timer interrupt. */
#include "burn.h"

volatile uint32_t rounds, failed_line;

#define CHECK(condition) check(condition, __LINE__)
#define READ_SPECIAL(name)                                                                         \
    ({                                                                                             \
        uint32_t value;                                                                            \
        __asm__ volatile("mrs %0, " #name : "=r"(value));                                          \
        value;                                                                                     \
    })
#define WRITE_SPECIAL(name, value) __asm__ volatile("msr " #name ", %0" ::"r"(value) : "memory")

enum {
    CONTROL_UNPRIVILEGED = 1,
    CONTROL_PSP = 2,
    CONTROL_MODE = 3,
};

static volatile uint32_t ticks, trail;
static uint64_t process_stack[64];

static void check(int condition, uint32_t line)
{
    if (!condition && !failed_line)
        failed_line = line;
}

/* Appends a hexadecimal digit to the record of what ran. */
static void mark(uint32_t digit)
{
    trail = trail << 4 | digit;
}

void systick_handler(void)
{
    ticks++;
#ifdef __ARM_FP
    __asm__ volatile("vmov s14, %0\n vmov s15, %0" ::"r"(0) : "s14", "s15");
#endif
}

void irq0_handler(void)
{
    mark(1);
    SCB_ICSR = ICSR_PENDSVSET;
    NVIC_ISPR = 2;
    mark(2);
}

void irq1_handler(void)
{
    CHECK((SCB_ICSR & 0x1FF) == 17);
    mark(3);
}

void pendsv_handler(void)
{
    mark(4);
}

/* Hands privilege back to the thread. */
void svc_handler(void)
{
    __asm__ volatile("cpsid i" ::: "memory");
    CHECK(READ_SPECIAL(primask) == 1);
    __asm__ volatile("cpsie i" ::: "memory");
    CHECK(READ_SPECIAL(msp) > (uint32_t)&process_stack[64]);
    WRITE_SPECIAL(control, READ_SPECIAL(control) & ~CONTROL_UNPRIVILEGED);
    mark(5);
}

/* Skips the 16-bit instruction that faulted, in a thread. */
__attribute__((naked)) void hard_fault_handler(void)
{
    __asm__(".syntax unified\n mrs r0, psp\n ldr r1, [r0, #24]\n adds r1, #2\n str r1, [r0, #24]\n"
            "movs r1, #1\n str r1, [r0]\n bx lr");
}

DISTINCT static void check_nesting(void)
{
    trail = 0;
    __asm__ volatile("cpsid i" ::: "memory");
    NVIC_ISPR = 1;
    mark(9);
    __asm__ volatile("cpsie i" ::: "memory");
    CHECK(trail == 0x91324);
}

DISTINCT static void check_supervisor_call(void)
{
    trail = 0;
    __asm__ volatile("svc 0" ::: "memory");
    CHECK(trail == 5 && (READ_SPECIAL(control) & CONTROL_MODE) == CONTROL_PSP);
}

#define FAULTS(instruction, address)                                                               \
    ({                                                                                             \
        register uint32_t faulted __asm__("r0") = 0;                                               \
        __asm__ volatile("" instruction : "+l"(faulted) : "l"(address) : "memory");                \
        faulted;                                                                                   \
    })

DISTINCT static void check_faults(void)
{
    CHECK(FAULTS("udf 0", 0));
    CHECK(FAULTS("str %0, [%1]", 0x60000000));
    CHECK(FAULTS("ldr %0, [%1]", 0x60000000));
    CHECK(!FAULTS("yield", 0));
}

DISTINCT static void check_sleep(void)
{
    __asm__ volatile("cpsid i" ::: "memory");
    uint32_t before = ticks;
    __asm__ volatile("sev\n wfe\n wfi" ::: "memory");
    CHECK(ticks == before);
    __asm__ volatile("cpsie i" ::: "memory");
}

#ifdef __ARM_FP
DISTINCT static void check_privilege(void)
{
    WRITE_SPECIAL(control, READ_SPECIAL(control) | CONTROL_UNPRIVILEGED);
    burn(300);
    CHECK((READ_SPECIAL(control) & CONTROL_MODE) == (CONTROL_PSP | CONTROL_UNPRIVILEGED));
    check_supervisor_call();
}

DISTINCT void check_conditions(void)
{
    static volatile uint32_t word;
    uint32_t odd = 0, even = 0, scratch;
    word = 0;
    for (uint32_t i = 0; i < 20; i++) {
        __asm__ volatile("tst %3, #1\n itete ne\n"
                         "ldrne %2, [%4]\n addeq.w %1, %1, #256\n"
                         "addne %0, #1\n streq %3, [%4]\n"
                         "it ne\n ldrne %2, [%5]\n add %0, #16"
                         : "+l"(odd), "+l"(even), "=&l"(scratch)
                         : "l"(i), "l"(&word), "l"(&SYST_RVR)
                         : "cc", "memory");
    }
    CHECK(odd == 20 * 16 + 10 && even == 10 * 256 && word == 18);
}

DISTINCT static void check_floating_point(void)
{
    static volatile float step = 0.5F;
    float sum = 0;
    for (unsigned i = 0; i < 100; i++)
        sum += step;
    CHECK(sum == 50);
}
#endif

DISTINCT _Noreturn static void thread(void)
{
    for (;; rounds++) {
        check_nesting();
        check_faults();
        check_sleep();
        check_supervisor_call();
#ifdef __ARM_FP
        check_privilege();
        check_conditions();
        check_floating_point();
#endif
    }
}

int main(void)
{
    NVIC_IPR0 = 0x4080;
    SCB_SHPR3 = 0x00C00000;
    NVIC_ISER = 3;
    systick_start(CORE_HERTZ / 211);

    WRITE_SPECIAL(psp, &process_stack[64]);
    WRITE_SPECIAL(control, CONTROL_PSP);
    thread();
}
