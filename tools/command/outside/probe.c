#include "probe.h"

#include "base/arithmetic.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Where only ticks in the program's own code count, a thread in the kernel may have to bear many.
 */
#define TICK          (20 * MICROSECOND)
#define REPEATED_TICK (50 * MICROSECOND)

/* A page of control, and a power of two for the one sample. */
#define RING_BYTES ((size_t)getpagesize() + (size_t)2 * COPIED_STACK_BYTES)

struct sample {
    struct perf_event_header header;
    uint64_t abi;
    uint64_t registers[SAMPLED_REGISTERS];
    uint64_t room;    /* for the stack. It is less than was asked for at the very top of memory. */
    uint64_t stack[]; /* and after the room, how much of it was filled */
};

/* A tick that finds the thread in a system call counts only with more privilege. */
static int open_event(pid_t task, bool ticks_in_kernel)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = ticks_in_kernel ? TICK : REPEATED_TICK,
        .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = SAMPLED_REGISTER_MASK,
        .sample_stack_user = COPIED_STACK_BYTES,
        .exclude_kernel = !ticks_in_kernel,
        .disabled = true,
        .wakeup_events = 1,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, task, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

bool begin_probe(struct probe *probe, pid_t task)
{
    probe->event = open_event(task, true);
    if (probe->event < 0)
        probe->event = open_event(task, false);
    if (probe->event < 0)
        return false;

    /* The ring is writable, so that a second tick cannot overwrite the sample. */
    probe->ring = mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, probe->event, 0);
    if (probe->ring != MAP_FAILED && ioctl(probe->event, PERF_EVENT_IOC_REFRESH, 1) == 0)
        return true;
    end_probe(probe);
    return false;
}

bool read_probe(const struct probe *probe, struct capture *capture, uint64_t patience)
{
    const struct timespec timeout = {(time_t)(patience / SECOND), (long)(patience % SECOND)};
    const struct sample *sample = (const void *)((const char *)probe->ring + getpagesize());

    (void)ppoll(&(struct pollfd){.fd = probe->event, .events = POLLIN}, 1, &timeout, NULL);
    /* Pairs with the kernel's release of the sample. */
    if (!__atomic_load_n(&probe->ring->data_head, __ATOMIC_ACQUIRE) ||
        sample->header.type != PERF_RECORD_SAMPLE || sample->header.size < sizeof *sample ||
        sample->room > sizeof capture->stack)
        return false;

    const struct user_regs_struct registers = unpack_sample(sample->registers);
    set_registers(capture, &registers);
    capture->stack_size =
        min_u64(sample->stack[sample->room / sizeof *sample->stack], sample->room);
    memcpy(capture->stack, sample->stack, capture->stack_size);
    return true;
}

void end_probe(const struct probe *probe)
{
    if (probe->ring != MAP_FAILED)
        (void)munmap(probe->ring, RING_BYTES);
    (void)close(probe->event);
}
