# shellcheck shell=sh disable=SC2154 # mutex.sh sets the variables
# Large programs that must merely work. Each smoke_NAME prints what has to agree between two runs.

# Installing the tests could upgrade Python. They import each other in isolated children, so they
# are unpacked into the library of a copy of it.
prepare_python_tests() {
    python=$(basename "$(realpath /usr/bin/python3)")
    unpack "lib$python-testsuite"
    mkdir -p "$work/python/bin" "$work/python/lib"
    cp "/usr/bin/$python" "$work/python/bin"
    cp -Rs "/usr/lib/$python" "$work/python/lib"
    cp -R --remove-destination "$build/lib$python-testsuite/usr/lib/$python" "$work/python/lib"
}

smoke_python_tests() {
    timed 1 preloaded env -C "$work/python" "bin/$python" -B -m unittest test.test_threading \
        test.test_thread test.test_threading_local test.test_queue
    sed -n 's/^\(Ran [0-9]* tests\).*/\1/p; /^OK/p' "$run.err" | xargs
}

smoke_java() {
    timed 1 preloaded /usr/bin/java -XX:+UseG1GC -XX:-UsePerfData -Xmx64m "$here/Smoke.java"
    cat "$run.out"
}

in_repository() {
    timed 1 preloaded env GIT_CONFIG_GLOBAL=/dev/null /usr/bin/git -C "$run.git" -c user.name=smoke \
        -c user.email=smoke@localhost -c pack.threads=8 -c grep.threads=8 "$@"
}

smoke_git() {
    mkdir "$run.git"
    cp -R "$root/lib" "$root/tests" "$root/docs" "$run.git"
    in_repository init -q
    in_repository add .
    in_repository commit -qm smoke
    in_repository repack -adf
    in_repository index-pack --verify --threads=8 "$run.git"/.git/objects/pack/*.pack
    in_repository fsck --strict
    in_repository grep lock HEAD
    echo "$(wc -l <"$run.out") lines found, with checksum $(cksum <"$run.out")"
}
