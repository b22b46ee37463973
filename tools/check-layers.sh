#!/bin/sh
# usage: tools/check-layers.sh [ROOT]
#
# Fails if a file of the library includes one from a layer above its own, or if the modules of the
# library and the command include each other in a circle. A module is a source and its header.
set -eu
cd "${1:-$(dirname "$0")/..}"

# From the top down. Nothing in the library includes the first two.
LAYERS='tools lib/report lib/preload lib lib/sync lib/diag lib/wait lib/settings lib/os lib/base arch'

# Prints "FILE INCLUDED" for each include that names a file of the project.
includes() {
    grep -r '^ *# *include "' --include='*.[ch]' arch lib tools | while IFS='"' read -r line name _; do
        file=${line%%:*}
        for included in "$(dirname "$file")/$name" "lib/$name"; do
            [ -f "$included" ] && echo "$file $(realpath --relative-to=. "$included")" && break
        done || true
    done
}

edges=$(includes)
echo "$edges" | awk -v layers="$LAYERS" '
    function layer(file,    part) {
        if (split(file, part, "/") > 2 && part[1] == "lib")
            return "lib/" part[2]
        return part[1]
    }
    BEGIN { for (i = split(layers, name); i > 0; i--) depth[name[i]] = i }
    !(layer($1) in depth) { print $1 " lies in no known layer"; failed = 1; next }
    depth[layer($2)] < depth[layer($1)] { print $1 " includes " $2 ", which is above it"; failed = 1 }
    END { exit failed }' >&2
echo "$edges" | sed 's/\.[ch]\( \|$\)/\1/g' | tsort >/dev/null
