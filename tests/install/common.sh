# shellcheck shell=bash
# Sourced with the project's root as $1. Leaves the shell in a scratch folder, with a copy of the
# sources in source/.
source "$(dirname "${BASH_SOURCE[0]}")/../base/script.sh"
export CMAKE_GENERATOR=Ninja
CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)
export CMAKE_BUILD_PARALLEL_LEVEL
unset PYRAPIPE_PLUGIN_PATH

mkdir "$scratch/source"
cp -r "$1"/{CMakeLists.txt,LICENSE,README.md,pyproject.toml} "$scratch/source"
cp -r "$1"/{cmake,docs,engine,include,kernels,plugins,samples} "$scratch/source"
cd "$scratch" || exit

quietly() {
    expect_output "" "$@"
}

commit_source() {
    local git=(git -C source -c user.name=test -c user.email=test@example.invalid)
    quietly "${git[@]}" init --initial-branch=main
    quietly "${git[@]}" add .
    quietly "${git[@]}" commit --no-verify --no-gpg-sign --message=Snapshot
}

# expect_main_job PIPE_RUN: a PNG sequence at a fixed rate, through a worker process.
expect_main_job() {
    quietly "$1" -e detail:gain=1 test:160x90 --frames 5 -o 'in/f_%04d.png'
    quietly "$1" -e detail --fps 15 --isolation process 'in/f_%04d.png' -o out/ --report report.json
    expect_output 5 python3 -c 'import json; print(json.load(open("report.json"))["frames_out"])'
    [[ -s out/f_0005.png ]] || fail "the last frame was not written"
    ! cmp -s in/f_0005.png out/f_0005.png || fail "the effect did nothing"
}
