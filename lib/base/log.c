#include "log.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define LONGEST_LINE 1024

/* A message can quote anything, and must neither steer a terminal nor forge a second line. */
static void disarm(char *line)
{
    for (unsigned char *at = (unsigned char *)line; *at; at++) {
        if (at[0] < ' ' || at[0] == 0x7F)
            at[0] = '?';
        else if (at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0) /* C1 controls, in UTF-8 */
            at[0] = at[1] = '?';
    }
}

/* Returns 0 or an error number. A line that was begun and then found no room counts as written. */
static int write_all(log_writer *writer, int fd, const char *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        const ssize_t written = writer(fd, bytes + done, length - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0)
            return EIO;
        else if (errno != EINTR)
            return errno == EAGAIN && done > 0 ? 0 : errno;
    }
    return 0;
}

/* Takes back a blocked signal that our write raised. One that the program already had stays. */
static void withdraw(int signal_number, const sigset_t *pending_before)
{
    const struct timespec at_once = {0, 0};
    sigset_t only;

    if (sigismember(pending_before, signal_number))
        return;
    (void)sigemptyset(&only);
    (void)sigaddset(&only, signal_number);
    while (sigtimedwait(&only, NULL, &at_once) < 0 && errno == EINTR)
        continue;
}

static int write_without_signals(log_writer *writer, int fd, const char *bytes, size_t length)
{
    sigset_t raised_by_writes;
    sigset_t mask;
    sigset_t pending;

    (void)sigemptyset(&raised_by_writes);
    (void)sigaddset(&raised_by_writes, SIGPIPE);
    (void)sigaddset(&raised_by_writes, SIGXFSZ);
    (void)sigaddset(&raised_by_writes, SIGTTOU); /* not raised at all while it is blocked */
    (void)sigemptyset(&pending);
    const int masked = pthread_sigmask(SIG_BLOCK, &raised_by_writes, &mask) == 0;
    (void)sigpending(&pending);

    const int error = write_all(writer, fd, bytes, length);
    if (error == EPIPE || error == EFBIG)
        withdraw(error == EPIPE ? SIGPIPE : SIGXFSZ, &pending);
    if (masked)
        (void)pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return error;
}

PRINTF_LIKE(3, 0)
static bool log_line(log_writer *writer, int fd, const char *format, va_list arguments)
{
    const int saved_errno = errno;
    char line[LONGEST_LINE];
    struct text text = spk_text_in(line, sizeof line);
    int cancel_state;

    if (fd < 0)
        return true;
    spk_text_add(&text, "spinpark: ");
    spk_text_add_list(&text, format, arguments);
    if (text.length >= sizeof line) {
        text.length = sizeof line - sizeof "...";
        spk_text_add(&text, "...");
    }
    disarm(line);
    line[text.length] = '\n';

    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    const int error = write_without_signals(writer, fd, line, text.length + 1);
    (void)pthread_setcancelstate(cancel_state, &cancel_state);
    errno = saved_errno;
    return error != EAGAIN;
}

void spk_log(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)log_line(write, STDERR_FILENO, format, arguments);
    va_end(arguments);
}

void spk_log_to(int fd, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)log_line(write, fd, format, arguments);
    va_end(arguments);
}

bool spk_log_through(log_writer *writer, int fd, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const bool had_room = log_line(writer, fd, format, arguments);
    va_end(arguments);
    return had_room;
}
