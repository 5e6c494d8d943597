# Shared by .ci/systems and .ci/wheels.
shopt -s inherit_errexit
unset PYTHONDONTWRITEBYTECODE PYTHONPATH
export PATH="$PATH:/usr/sbin:$HOME/.local/bin"

NEWEST=3.14
cache=${SIDEMAN_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sideman-ci}
mkdir -p "$cache"

python_for() { # PLATFORM VERSION: prints the folder of conda-forge's Python
    local folder=$cache/python-$1-$2
    if [[ ! -f $folder/.whole ]]; then
        rm -rf "$folder"
        micromamba create -q -y -p "$folder" --platform "$1" -c conda-forge "python=$2" >&2
        touch "$folder/.whole"
    fi
    echo "$folder"
}

build_wheel() { # by way of the source archive, so that nothing stale in build/ gets in
    rm -rf "$cache/dist"
    uv build -q --python "$(python_for linux-64 "$NEWEST")/bin/python" --out-dir "$cache/dist"
    wheel=$(echo "$cache"/dist/*.whl)
}
