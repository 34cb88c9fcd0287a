#!/usr/bin/env bash
# home.sh PROGRAM LIBDIR_FROM_BINDIR: the home is found wherever the files are put.
source "$(dirname "$0")/script.sh"

make_home() {
    mkdir -p "$1/pyrapipe"
    touch "$1/pyrapipe/marker"
}

bindir="$scratch/a prefix/bin"
program=$bindir/program
mkdir -p "$bindir"
cp "$1" "$program"
ln -s "$program" "$scratch/link"

make_home "$scratch/working"
cd "$scratch/working"
expect_output "pyrapipe/marker is not in $bindir" env LD_LIBRARY_PATH="${LD_LIBRARY_PATH:-}::." "$program"

make_home "$scratch/elsewhere"
export LD_LIBRARY_PATH=$scratch/elsewhere:${LD_LIBRARY_PATH:-}
expect_output "$scratch/elsewhere/pyrapipe" "$program"

make_home "$bindir/$2"
expect_output "$(realpath "$bindir/$2")/pyrapipe" "$program"
expect_output "$(realpath "$bindir/$2")/pyrapipe" ../link

make_home "$bindir"
expect_output "$bindir/pyrapipe" "$program"

# Files are opened as the effective user, so what the real one may see does not count.
if ((EUID == 0)); then
    chmod 700 "$scratch"
    expect_output "$bindir/pyrapipe" setpriv --ruid 54321 "$program"
fi
