#include "load.h"

#include "../common.h"
#include "fields.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* ---- The text ---- */

static __attribute__((noreturn)) void refuse_size(const char *path)
{
    fail("%s is larger than a report can be, which is %u MiB", path, LARGEST_REPORT >> 20);
}

static char *read_whole(const char *path, size_t *length)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    struct stat status;

    if (!file || fstat(fileno(file), &status) != 0)
        fail("cannot read %s: %s", path, strerror(errno));
    if (status.st_size > (off_t)LARGEST_REPORT)
        refuse_size(path);

    char block[BUFSIZ];
    char *bytes = NULL;
    FILE *text = open_text(&bytes, length);
    for (size_t got, total = 0; (got = fread(block, 1, sizeof block, file)) > 0;) {
        total += got;
        if (total > LARGEST_REPORT)
            refuse_size(path);
        if (fwrite(block, 1, got, text) != got)
            fail("out of memory");
    }
    if (ferror(file))
        fail("cannot read %s: %s", path, strerror(errno));
    close_text(text);
    (void)fclose(file);
    return bytes;
}

static json_t *parse(const char *path, const char *text, size_t length)
{
    json_error_t error;
    json_t *report = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);

    if (report)
        return report;
    if (length == 0)
        fail("%s is empty", path);
    if (starts_with(text, "spinpark: "))
        fail("%s is a table; a report is saved as JSON if its name ends in .json", path);
    if (json_error_code(&error) == json_error_premature_end_of_input ||
        (text[0] == '{' && (size_t)error.position >= length && text[length - 1] != '}'))
        fail("%s is cut short: it ends in the middle of the report, at line %d", path, error.line);
    fail("%s is not JSON in UTF-8: line %d: %s", path, error.line, error.text);
}

/* ---- The fields ---- */

enum type {
    NUMBER,
    TEXT,
    OBJECT,
    LIST /* of objects */
};

/* Only what the renderers read. Texts, and what format 1 began without, may be absent or null. */
struct field {
    const char *name;
    enum type type;
    bool is_required;
    const struct field *parts;
};

/* clang-format off */
static const struct field frame[] = {
    {"function", TEXT, false, NULL}, {"file", TEXT, false, NULL}, {"line", NUMBER, false, NULL},
    {"module", TEXT, false, NULL}, {"offset", TEXT, false, NULL}, {"address", TEXT, false, NULL},
    {0}};
static const struct field site[] = {
    {"total_wait_ns", NUMBER, true, NULL}, {"function", TEXT, false, NULL},
    {"module", TEXT, false, NULL}, {"offset", TEXT, false, NULL}, {"address", TEXT, false, NULL},
    {0}};
static const struct field blame[] = {
    {"wait_ns", NUMBER, true, NULL}, {"stack", LIST, true, frame}, {0}};
static const struct field holder[] = {{"stack", LIST, true, frame}, {0}};
static const struct field pending[] = {
    {"wait_ns", NUMBER, true, NULL}, {"stack", LIST, true, frame},
    {"holder", OBJECT, false, holder}, {0}};
static const struct field lock[] = {
    {"name", TEXT, false, NULL}, {"symbol", TEXT, false, NULL}, {"address", TEXT, false, NULL},
    {"kind", TEXT, false, NULL}, {"state", TEXT, true, NULL}, {"count", NUMBER, true, NULL},
    {"symbol_offset", NUMBER, true, NULL}, {"contended", NUMBER, true, NULL},
    {"spin_wins", NUMBER, true, NULL}, {"timeouts", NUMBER, true, NULL},
    {"total_wait_ns", NUMBER, true, NULL}, {"worst_wait_ns", NUMBER, true, NULL},
    {"p50_ns", NUMBER, true, NULL}, {"p99_ns", NUMBER, true, NULL}, {"sites", LIST, true, site},
    {"parks", NUMBER, true, NULL}, {"budget_ns", NUMBER, true, NULL},
    {"holders", LIST, false, blame}, {"waiters", LIST, false, blame},
    {"initialised_at", LIST, false, frame}, {"in_progress", LIST, false, pending}, {0}};
static const struct field totals[] = {
    {"contended", NUMBER, true, NULL}, {"timeouts", NUMBER, true, NULL},
    {"total_wait_ns", NUMBER, true, NULL}, {0}};
static const struct field dropped[] = {
    {"waits", NUMBER, true, NULL}, {"names", NUMBER, true, NULL}, {"stacks", NUMBER, false, NULL},
    {0}};
static const struct field program[] = {
    {"program", TEXT, false, NULL}, {"pid", NUMBER, false, NULL}, {0}};
static const struct field processes[] = {
    {"followed", NUMBER, true, NULL}, {"not_followed", NUMBER, true, NULL},
    {"not_followed_programs", LIST, true, program}, {0}};
static const struct field sampled[] = {
    {"samples", NUMBER, true, NULL}, {"idle", LIST, true, blame}, {0}};
static const struct field whole[] = {
    {"sampled", OBJECT, false, sampled},
    {"program", TEXT, false, NULL}, {"pid", NUMBER, true, NULL}, {"elapsed_ns", NUMBER, true, NULL},
    {"totals", OBJECT, true, totals}, {"dropped", OBJECT, true, dropped},
    {"processes", OBJECT, false, processes}, {"locks", LIST, true, lock}, {0}};
/* clang-format on */

static bool has_type(const json_t *value, enum type type)
{
    if (type == NUMBER)
        return json_is_number(value) && json_number_value(value) >= 0;
    if (type == TEXT)
        return json_is_string(value);
    return type == OBJECT ? json_is_object(value) : json_is_array(value);
}

/* NULL, or the way to the first bad field, as jq writes it, and what is wrong there. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tables above */
static char *find_fault(const json_t *object, const struct field *fields)
{
    static const char *const types[] = {"a number from 0 up", "a string", "an object", "an array"};

    if (!json_is_object(object))
        return formatted(" is not an object");
    for (const struct field *field = fields; field->name; field++) {
        const json_t *value = json_object_get(object, field->name);
        const char *fault = NULL;

        if (!field->is_required && (!value || json_is_null(value)))
            continue;
        if (!value)
            return formatted(".%s is missing", field->name);
        if (!has_type(value, field->type))
            return formatted(".%s is not %s", field->name, types[field->type]);
        if (field->type == OBJECT && (fault = find_fault(value, field->parts)))
            return formatted(".%s%s", field->name, fault);
        for (size_t i = 0; i < json_array_size(value); i++)
            if ((fault = find_fault(json_array_get(value, i), field->parts)))
                return formatted(".%s[%zu]%s", field->name, i, fault);
    }
    return NULL;
}

json_t *load_report(const char *path)
{
    size_t length = 0;
    char *bytes = read_whole(path, &length);
    const size_t start = starts_with(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    json_t *report = parse(path, bytes + start, length - start);
    const uint64_t version = number_in(report, "format_version");

    free(bytes);
    if (version == 0)
        fail("%s is JSON, but not a spinpark report: it has no number in format_version", path);
    if (version > FORMAT_VERSION)
        fail("%s is in format %llu, from a newer spinpark; this one reads format %d", path,
             (unsigned long long)version, FORMAT_VERSION);

    const char *fault = find_fault(report, whole);
    if (fault)
        fail("%s is a damaged report: %s", path, fault);
    return report;
}
