# shellcheck shell=bash
# What samples/demo, tests/run and tests/lint share. They source it from the project's root.

build_packages=(gcc g++ libc6-dev make cmake ninja-build pkg-config libuv1-dev libpng-dev
    zlib1g-dev libjansson-dev libtiff-dev libjpeg-dev)

say() {
    printf '\n== %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# Installs those of the named Debian packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian or Ubuntu. Going on as if these were installed: $*"
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "run this as root first: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing missing packages: ${missing[*]}"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
        apt-get -qq -o DPkg::Lock::Timeout=300)
    # One unreachable source fails the update, yet the others may have all that is needed.
    "${apt[@]}" update || say "apt-get update failed; trying the package lists as they are"
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

install_test_packages() {
    local packages
    mapfile -t packages < <(awk '/^[a-z]/ { print $1 }' tests/packages.txt)
    install_packages "${build_packages[@]}" "${packages[@]}"
}

# Sets python_options, which build the Python package against an environment in build/.
provide_python() {
    local venv=$PWD/build/python-venv
    install_packages python3-dev python3-venv
    if ! cmp -s tests/python/requirements.txt "$venv/requirements.txt"; then
        say "Installing tests/python/requirements.txt in build/python-venv"
        python3 -m venv --clear "$venv" &&
            "$venv/bin/pip" install --quiet --disable-pip-version-check \
                --requirement tests/python/requirements.txt &&
            cp tests/python/requirements.txt "$venv" || return
    fi
    # shellcheck disable=SC2034
    python_options=(-DPYRAPIPE_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python")
}

# configure FOLDER [CMAKE_OPTION]...: a folder that exists keeps its generator and settings.
configure() {
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S . -B "$@"
}

# build FOLDER [TARGET]...
build() {
    cmake --build "$1" --parallel "$(nproc)" ${2:+--target "${@:2}"}
}
