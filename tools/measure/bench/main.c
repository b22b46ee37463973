/* The command line: chooses heats, cells and locks, and races them. */
#include "bench.h"

#include <fnmatch.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: bench [OPTION]... [CELL]...\n"
    "Races locks in the given cells, or else in the suites. PATTERNS are globs, with commas "
    "between.\n"
    "\n"
    "  -q, --quick            a few cells, against glibc's locks alone\n"
    "  -s, --suites PATTERNS  only these suites\n"
    "  -c, --cells PATTERNS   only these cells\n"
    "  -l, --locks PATTERNS   only these locks, and those of --lock\n"
    "  -L, --lock LABEL=LIBRARY[,SETTING=VALUE]...\n"
    "                         one more lock: the path of a libspinpark or of its preload, or\n"
    "                         another lock's label; as in short=spinpark,SPIN_MAX=5us,ADAPT=off\n"
    "  -a, --anchor LABEL     compare with this lock too\n"
    "  -r, --rounds N         rounds that judge, after at most as many that pick the best rival\n"
    "  -m, --ms N             milliseconds in each round, after a quarter as many to warm up\n"
    "  -w, --wait-rounds N    further rounds that time the waits (1)\n"
    "  -k, --keep-all         race every rival in every round, however far behind\n"
    "  -b, --brief            of the rivals, print only the yardsticks\n"
    "  -o, --csv FILE         write the results as CSV too\n"
    "  -n, --list             list the cells and their locks, and run nothing\n"
    "\n" CELL_SYNTAX;

static struct {
    const char *suites, *cells, *locks, *anchor;
    const char *extra[MOST_CONTENDERS];
    unsigned extras;
    unsigned rounds, milliseconds, wait_rounds;
    bool quick, keep_all, brief, list;
    FILE *csv;
} options = {.suites = "*", .cells = "*", .locks = "*", .wait_rounds = 1};

struct word {
    char text[128];
};

/* Copies the next item of a list, and moves past it. */
static bool next(const char **list, struct word *word)
{
    *list += strspn(*list, " ,");
    const size_t length = strcspn(*list, " ,");
    snprintf(word->text, sizeof word->text, "%.*s", (int)length, *list);
    *list += length;
    return length > 0;
}

static bool matches(const char *patterns, const char *name)
{
    struct word pattern;
    while (next(&patterns, &pattern))
        if (fnmatch(pattern.text, name, 0) == 0)
            return true;
    return false;
}

static struct entrant *enter(struct race *race, const char *label, bool rival)
{
    const struct contender *contender = find_contender(label);
    if (!contender)
        return NULL;
    for (unsigned i = 0; i < race->count; i++)
        if (race->entrants[i].contender == contender)
            return &race->entrants[i];
    race->entrants[race->count] =
        (struct entrant){.contender = contender, .label = contender->label, .rival = rival};
    return &race->entrants[race->count++];
}

static void enter_twin(struct race *race)
{
    race->twin = &race->entrants[race->count];
    race->entrants[race->count++] =
        (struct entrant){.contender = race->subject->contender, .label = "itself"};
}

static struct entrant *enter_chosen(struct race *race, const char *labels, bool rival)
{
    struct entrant *last = NULL;
    struct word label;
    while (next(&labels, &label))
        if (matches(options.locks, label.text))
            last = enter(race, label.text, rival);
    return last;
}

static void race_cell(const struct heat *heat, const struct cell *cell)
{
    static struct race race;
    race = (struct race){
        .suite = heat->suite,
        .cell = *cell,
        .rounds = options.rounds ? options.rounds : heat->rounds,
        .milliseconds = options.milliseconds ? options.milliseconds : heat->milliseconds,
        .wait_rounds = options.wait_rounds,
        .keep_all = options.keep_all,
    };
    enter_chosen(&race, heat->subjects, false);
    for (unsigned i = 0; i < options.extras; i++)
        enter(&race, options.extra[i], false);
    race.subject = race.count ? race.entrants : NULL;
    if (race.subject && race.rounds > 1)
        enter_twin(&race);
    enter_chosen(&race, heat->rivals, true);
    race.anchor = options.anchor ? enter(&race, options.anchor, true)
                                 : enter_chosen(&race, heat->anchor, true);

    if (options.list) {
        printf("%-13s %-34s", race.suite, cell->name);
        for (unsigned i = 0; i < race.count; i++)
            printf(" %s", race.entrants[i].label);
        putchar('\n');
        return;
    }
    run_race(&race);
    print_table(&race, options.brief);
    if (options.csv)
        write_csv(options.csv, &race);
}

static struct job {
    const struct heat *heat;
    struct cell cell;
} jobs[1024];
static unsigned planned;

static void plan_cell(const struct heat *heat, const char *text)
{
    if (planned == COUNT(jobs))
        errx(EXIT_USAGE, "more than %u cells", planned);
    jobs[planned] = (struct job){heat, parse_cell(text)};
    if (matches(options.cells, jobs[planned].cell.name))
        planned++;
}

static void plan_heat(const struct heat *heat)
{
    struct word workers;
    struct word load;
    for (const char *crowds = heat->workers; next(&crowds, &workers);) {
        for (const char *loads = heat->loads; next(&loads, &load);) {
            char text[2 * sizeof(struct word)];
            snprintf(text, sizeof text, "%s:%s", workers.text, load.text);
            plan_cell(heat, text);
        }
    }
}

static unsigned number(const char *what, unsigned least, unsigned most)
{
    char *end = NULL;
    const unsigned long value = strtoul(optarg, &end, 10);
    if (end == optarg || *end || value < least || value > most)
        errx(EXIT_USAGE, "--%s takes a number from %u to %u, not '%s'", what, least, most, optarg);
    return (unsigned)value;
}

static void add_lock(const char *definition)
{
    const struct contender *contender = define_contender(definition);
    if (access(contender->library, R_OK) != 0)
        err(EXIT_USAGE, "--lock %s", definition);
    options.extra[options.extras++] = contender->label;
}

/* Returns the CSV's path, or NULL. */
static const char *parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"suites", 1, NULL, 's'}, {"cells", 1, NULL, 'c'},       {"locks", 1, NULL, 'l'},
        {"lock", 1, NULL, 'L'},   {"anchor", 1, NULL, 'a'},      {"rounds", 1, NULL, 'r'},
        {"ms", 1, NULL, 'm'},     {"wait-rounds", 1, NULL, 'w'}, {"keep-all", 0, NULL, 'k'},
        {"brief", 0, NULL, 'b'},  {"csv", 1, NULL, 'o'},         {"list", 0, NULL, 'n'},
        {"quick", 0, NULL, 'q'},  {"help", 0, NULL, 'h'},        {0},
    };
    const char *csv_path = NULL;
    for (;;) {
        switch (getopt_long(argc, argv, "s:c:l:L:a:r:m:w:kbo:nqh", known, NULL)) {
        case -1:
            return csv_path;
        case 's':
            options.suites = optarg;
            break;
        case 'c':
            options.cells = optarg;
            break;
        case 'l':
            options.locks = optarg;
            break;
        case 'L':
            add_lock(optarg);
            break;
        case 'a':
            options.anchor = optarg;
            break;
        case 'r':
            options.rounds = number("rounds", 1, MOST_ROUNDS);
            break;
        case 'm':
            options.milliseconds = number("ms", 1, 3600000);
            break;
        case 'w':
            options.wait_rounds = number("wait-rounds", 0, MOST_ROUNDS);
            break;
        case 'k':
            options.keep_all = true;
            break;
        case 'b':
            options.brief = true;
            break;
        case 'o':
            csv_path = optarg;
            break;
        case 'n':
            options.list = true;
            break;
        case 'q':
            options.quick = true;
            options.wait_rounds = 0;
            break;
        case 'h':
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        default:
            errx(EXIT_USAGE, "try --help");
        }
    }
}

int main(int argc, char **argv)
{
    define_built_in_contenders();
    const char *csv_path = parse_options(argc, argv);
    for (int i = optind; i < argc; i++)
        plan_cell(&custom_heat, argv[i]);
    for (const struct heat *heat = options.quick ? quick_heats : heats;
         heat->suite && optind == argc; heat++)
        if (matches(options.suites, heat->suite))
            plan_heat(heat);
    if (planned == 0)
        errx(EXIT_USAGE, "no cell matches; --list shows them all");
    if (csv_path && !options.list) {
        options.csv = fopen(csv_path, "we");
        if (!options.csv)
            err(EXIT_FAILURE, "%s", csv_path);
        write_csv_header(options.csv);
    }

    const uint64_t start = now();
    for (unsigned i = 0; i < planned; i++) {
        if (!options.list) {
            printf("[%u/%u, %.0f s] ", i + 1, planned, (double)(now() - start) / 1e9);
            fflush(stdout);
        }
        race_cell(jobs[i].heat, &jobs[i].cell);
        if (i + 1 == planned || strcmp(jobs[i].heat->suite, jobs[i + 1].heat->suite) != 0)
            print_summary(jobs[i].heat->suite);
    }
    if (options.csv && (ferror(options.csv) || fclose(options.csv) != 0))
        errx(EXIT_FAILURE, "%s could not be written in full", csv_path);
    return EXIT_SUCCESS;
}
