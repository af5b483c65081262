#!/usr/bin/env bash
# Unpack Debian's arm64 Python and aarch64 wheels of what the tests import into the folder $1.
# apt works on lists of its own there, so this machine's packages stay as they are.
set -euo pipefail
root=$(realpath -m "$1")
apt=$root/apt
mkdir -p "$apt/lists/partial" "$apt/archives/partial"
touch "$apt/status"
private=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::Cache="$apt"
    -o Dir::State::Lists="$apt/lists" -o Dir::State::status="$apt/status" -o Debug::NoLocking=1)
apt-get "${private[@]}" update
apt-get "${private[@]}" install -y --download-only --no-install-recommends \
    python3-minimal libpython3-dev libstdc++6
for package in "$apt"/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done

version=$(readlink "$root/usr/bin/python3")
pip install --quiet --disable-pip-version-check --no-compile --only-binary=:all: \
    --python-version "${version#python}" --target "$root/usr/lib/python3/dist-packages" \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    numpy cityhash pillow google-crc32c lazy-loader protobuf tqdm pooch pytest hypothesis threadpoolctl
