#!/usr/bin/env bash
# pip.sh ROOT: the Python package from a git URL and from a wheel, where there is no nvcc.
source "$(dirname "$0")/common.sh"
shopt -s extglob
unset PYTHONPATH PIP_NO_CACHE_DIR
export PIP_CACHE_DIR=$scratch/cache # pip keeps what it builds of a commit, so one build serves both
export CMAKE_ARGS=-DPYRAPIPE_NVCC=

commit_source
url=git+file://$scratch/source@$(git -C source rev-parse HEAD)#egg=pyrapipe # the cache is searched by name
quietly python3 -m venv from-git
quietly python3 -m venv from-wheel
quietly from-git/bin/pip install "$url"
quietly from-git/bin/pip wheel --no-deps --wheel-dir wheels "$url"
quietly from-wheel/bin/pip install wheels/pyrapipe-*.whl
rm -rf source cache

for environment in "$scratch"/from-{git,wheel}; do
    installed=$("$environment/bin/pip" list --format freeze --exclude pip --exclude setuptools)
    [[ ${installed//==[0-9]*([0-9.])} == $'numpy\npyrapipe' ]] || fail "it has installed: $installed"
    mkdir "$environment/work"
    cd "$environment/work"
    expect_main_job ../bin/pipe-run
    expect_output "recovered" ../bin/python "$1/tests/install/main_job.py" ../bin/pipe-run
done
