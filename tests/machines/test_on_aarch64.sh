#!/usr/bin/env bash
# test_on_aarch64.sh FOLDER TESTS...
# Compile a copy of the project for the Python in FOLDER/root, and run pytest on it under qemu.
set -euo pipefail
folder=$(realpath "$1")
root=$folder/root
version=$(readlink "$root/usr/bin/python3")
shift

mkdir -p "$folder/project"
tar c --exclude='*.so' --exclude=__pycache__ minitf minitf_c tests setup.py pyproject.toml README.md |
    tar x -C "$folder/project"
cd "$folder/project"
headers="-I$root/usr/include/$version -idirafter $root/usr/include"
CC=aarch64-linux-gnu-gcc LDSHARED='aarch64-linux-gnu-gcc -shared' SETUPTOOLS_EXT_SUFFIX=.so \
    CFLAGS="$headers -I$root/usr/lib/python3/dist-packages/numpy/_core/include" \
    _PYTHON_HOST_PLATFORM=linux-aarch64 python setup.py --quiet build_ext --inplace

# This script is sys.executable, so that the child processes of tests are emulated too.
cat >"$root/usr/bin/emulated" <<END
#!/bin/sh
exec qemu-aarch64 -cpu neoverse-n1 -L "$root" -0 "\$0" "$root/usr/bin/$version" "\$@"
END
chmod +x "$root/usr/bin/emulated"
PYTHONPATH=$PWD exec "$root/usr/bin/emulated" -m pytest -q -rs "$@"
