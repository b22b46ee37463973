/* A report as a flame graph in one SVG file, with no script. Hovering tells a frame's figures. */
#ifndef SPK_COMMAND_FLAME_GRAPH_H
#define SPK_COMMAND_FLAME_GRAPH_H

#include "fields.h"

void print_flame_graph(FILE *stream, const json_t *report, enum role role);

#endif
