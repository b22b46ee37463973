/* A report as a flame graph in one SVG file. It is a whole picture where its script cannot run. */
#ifndef SPK_COMMAND_FLAME_GRAPH_H
#define SPK_COMMAND_FLAME_GRAPH_H

#include "fields.h"

/* The lines of flame_graph.js, and then NULL. */
extern const char *const flame_graph_script[];

void print_flame_graph(FILE *stream, const json_t *report, enum role role);

#endif
