#!/usr/bin/env bash
# exports.sh INCLUDE SHARED STATIC: each library shows the functions of the headers and no others.
source "$(dirname "$0")/script.sh"

declared=$(cat "$1"/pyrapipe/*.h | grep -ozP '\nPYRA_API[^;(]*\b\Kpyra_\w+(?=\()' | tr '\0' '\n' |
    grep -vx pyra_plugin_entry | sort)

expect_declared() {
    diff <(echo "$declared") <(nm --defined-only "$@" | awk 'NF == 3 { print $3 }' | sort) ||
        fail "$2 differs from the headers (<: only declared, >: only exported)"
}

expect_declared --dynamic "$2"
expect_declared --extern-only "$3"
expect_output '[libpyrapipe.so.0]' readelf --dynamic "$2"
expect_output NODELETE readelf --dynamic "$2"
