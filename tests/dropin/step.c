#include "step.h"

#include "tasks.h"

#include <string.h>

static struct cost cost;

struct cost stepped_cost(void)
{
    return cost;
}

#if defined(__x86_64__) && !SANITIZED
#define TRAP_FLAG 0x100

static void (*volatile on_step)(const void *instruction);
static volatile sig_atomic_t stepping;

static void add_cost(const unsigned char *code)
{
    bool locked = false;
    for (; *code == 0xf0 || *code == 0x66 || *code == 0x64 || (*code & 0xf0) == 0x40; code++)
        locked |= *code == 0xf0;

    const bool exchanges_memory = (code[0] & 0xfe) == 0x86 && code[1] < 0xc0;
    const bool escaped = code[0] == 0x0f;
    cost.instructions++;
    cost.atomics += locked || exchanges_memory || (escaped && code[1] == 0xae && code[2] == 0xf0);
    cost.system_calls += escaped && code[1] == 0x05;
    cost.clock_reads += escaped && (code[1] == 0x31 || (code[1] == 0x01 && code[2] == 0xf9));
}

static void on_trap(int number, siginfo_t *details, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const int saved_errno = errno;

    (void)number, (void)details;
    registers[REG_EFL] &= ~TRAP_FLAG;
    if (!stepping)
        return;
    registers[REG_EFL] |= TRAP_FLAG;
    const unsigned char *instruction = (const unsigned char *)registers[REG_RIP];
    if (on_step)
        on_step(instruction);
    add_cost(instruction);
    errno = saved_errno;
}

bool can_step(void)
{
    return true;
}

void start_stepping(void (*between)(const void *instruction))
{
    struct sigaction action = {.sa_flags = SA_SIGINFO};
    action.sa_sigaction = on_trap;
    CHECK_EQUAL(sigaction(SIGTRAP, &action, NULL), 0);

    memset(&cost, 0, sizeof cost);
    on_step = between;
    stepping = 1;
    __asm__ __volatile__("int3" ::: "memory");
}

int stop_stepping(void)
{
    stepping = 0;
    __asm__ __volatile__("" ::: "memory");
    return cost.instructions;
}
#else
bool can_step(void)
{
    return false;
}

void start_stepping(void (*between)(const void *instruction))
{
    (void)between;
    skip("single-stepping needs x86-64 and no sanitizer");
}

int stop_stepping(void)
{
    return 0;
}
#endif
