#!/bin/sh
# tools/bootstrap.sh on made-up machines, whose PATH holds only stand-ins and basic tools.
. "$(dirname "$0")/common.sh"

bin=$scratch/bin
mkdir "$bin"
for tool in awk cp dirname env grep head sed sort; do
    ln -s "$(command -v $tool)" "$bin"
done

stand_in() { # COMMAND BODY
    printf '#!/bin/sh\n%s\n' "$2" >"$bin/$1"
    chmod +x "$bin/$1"
}

ends_with() { # STATUS MESSAGE GROUP
    status=0
    PATH=$bin "$root/tools/bootstrap.sh" "$3" >"$scratch/output" 2>&1 || status=$?
    printed "$2"
    [ $status = "$1" ] || fail "'$2' came with status $status"
}

stand_in cc true
stand_in id 'echo 1000'
stand_in meson 'echo 1.10.0'
ends_with 2 "no group 'biuld'" biuld
ends_with 1 'equivalents of: ninja-build pkg-config$' build

stand_in ninja true
ends_with 0 'going on without: pkg-config$' build

stand_in meson 'echo 0.61.2'
ends_with 1 'is Meson 0.61.2, and spinpark needs 1' build

# Now it is Debian.
stand_in meson 'echo 1.0.0'
stand_in dpkg-query 'echo install ok installed'
stand_in apt-cache true
stand_in apt-get "echo \"\$*\" >>$scratch/calls; cp $bin/ninja $bin/pkg-config"
ends_with 0 'without root or sudo; have root run: apt-get install pkg-config$' build
[ ! -e "$scratch/calls" ] || fail "apt-get ran without root"

stand_in sudo "[ \$1 = -n ] || { echo sudo >>$scratch/calls; \"\$@\"; }"
ends_with 0 'installing pkg-config$' build
run cat "$scratch/calls"
printed '^sudo$'
printed 'install --no-install-recommends pkg-config$'

run env PATH="$bin" "$root/tools/bootstrap.sh" build
[ ! -s "$scratch/output" ] || fail "with nothing missing, it should say nothing"
