#!/bin/sh
# usage: tools/check-layers.sh [ROOT]
#
# Fails if a file of the library includes one from a layer above its own, or if the modules of the
# library and the command include each other in a circle. A module is a source and its header.
set -eu
cd "${1:-$(dirname "$0")/..}"

# From the top down. Those that a comma joins lie side by side, and know nothing of each other.
LAYERS='tools/measure tools lib/profile/self,lib/profile/watch lib/profile/record lib/profile/format
    lib/preload lib lib/sync lib/glibc lib/diag lib/wait lib/settings lib/os lib/base arch'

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
echo "$edges" | LAYERS=$LAYERS awk '
    # The innermost folder that is listed. One of lib/ that is not listed has no layer.
    function layer(path) {
        sub("/[^/]*$", "", path)
        while (!(path in depth) && path !~ "^lib/[^/]*$" && sub("/[^/]*$", "", path))
            continue
        return path
    }
    function refuse(reason) { print $1 " " reason; failed = 1 }
    BEGIN {
        for (i = split(ENVIRON["LAYERS"], level); i > 0; i--)
            for (j = split(level[i], name, ","); j > 0; j--)
                depth[name[j]] = i
    }
    { from = layer($1); to = layer($2) }
    !(from in depth) { refuse("lies in no known layer"); next }
    to != from && (!(to in depth) || depth[to] <= depth[from]) {
        refuse("includes " $2 ", which is not below it")
    }
    END { exit failed }' >&2
echo "$edges" | sed 's/\.[ch]\( \|$\)/\1/g' | tsort >/dev/null

# A wait's state is lib/wait's own.
if grep -rnE '\bwait(\.|->)[a-z_]{2,}' --include='*.[ch]' lib/sync lib/preload lib/diag >&2; then
    echo 'only lib/wait may look inside a struct wait' >&2 && exit 1
fi
