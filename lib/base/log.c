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

/* Returns 0 or an error number. */
static int write_all(const char *bytes, size_t length)
{
    while (length > 0) {
        const ssize_t written = write(STDERR_FILENO, bytes, length);
        if (written > 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (written == 0 || errno != EINTR) {
            return written == 0 ? EIO : errno;
        }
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

static void write_without_signals(const char *bytes, size_t length)
{
    sigset_t fatal;
    sigset_t mask;
    sigset_t pending;

    (void)sigemptyset(&fatal);
    (void)sigaddset(&fatal, SIGPIPE);
    (void)sigaddset(&fatal, SIGXFSZ);
    (void)sigemptyset(&pending);
    const int masked = pthread_sigmask(SIG_BLOCK, &fatal, &mask) == 0;
    (void)sigpending(&pending);

    const int error = write_all(bytes, length);
    if (error == EPIPE || error == EFBIG)
        withdraw(error == EPIPE ? SIGPIPE : SIGXFSZ, &pending);
    if (masked)
        (void)pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void spk_log(const char *format, ...)
{
    const int saved_errno = errno;
    char line[LONGEST_LINE];
    struct text text = spk_text_in(line, sizeof line);
    va_list arguments;
    int cancel_state;

    spk_text_add(&text, "spinpark: ");
    va_start(arguments, format);
    spk_text_add_list(&text, format, arguments);
    va_end(arguments);
    if (text.length >= sizeof line) {
        text.length = sizeof line - sizeof "...";
        spk_text_add(&text, "...");
    }
    disarm(line);
    line[text.length] = '\n';

    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    write_without_signals(line, text.length + 1);
    (void)pthread_setcancelstate(cancel_state, &cancel_state);
    errno = saved_errno;
}
