#!/bin/sh
# The Debian packages build, hold what they should, and pass lintian. fresh-packages.sh installs them.
. "$(dirname "$0")/common.sh"
need dh dpkg-checkbuilddeps lintian
dpkg-checkbuilddeps "$root/tools/debian/control" || skip "needs those packages"

unset LD_LIBRARY_PATH
cd "$scratch"
run "$root/tools/build-deb.sh" .

run dpkg-deb --field libspinpark1_*.deb Depends
printed '^libc6[.0-9]* \([^)]*\)$'
run dpkg-deb --info libspinpark1_*.deb symbols
printed '^ spinpark_lock@SPINPARK_1\.0 1\.0\.0$'
printed '^ spinpark_cond_wait@SPINPARK_1\.1 1\.1\.0$'
printed '^ pthread_mutex_lock@Base 1\.1\.0$'

run dpkg-deb --contents libspinpark-dev_*.deb
printed '/include/spinpark\.h$'
printed '/man3/spinpark_unlock\.3\.gz -> spinpark_lock\.3\.gz$'
run dpkg-deb --contents spinpark_*.deb
printed '/man1/spinpark\.1\.gz$'
printed '/bash-completion/completions/spinpark$'

run lintian --fail-on error ./*.deb

for package in ./*.deb; do
    run dpkg-deb --extract "$package" unpacked
done
command_answers unpacked/usr/bin/spinpark
