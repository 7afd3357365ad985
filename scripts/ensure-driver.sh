#!/bin/sh
# Installs Mesa's CPU Vulkan driver if the system has no Vulkan driver. Otherwise it changes nothing.
set -eu

# macOS and Windows have Metal and DX12.
[ "$(uname -s)" = Linux ] || exit 0

has_driver() {
    [ -n "${VK_DRIVER_FILES:-}${VK_ICD_FILENAMES:-}" ] && return 0
    for manifest in /usr/share/vulkan/icd.d/*.json /usr/local/share/vulkan/icd.d/*.json /etc/vulkan/icd.d/*.json; do
        [ -e "$manifest" ] && return 0
    done
    return 1
}

has_loader() {
    PATH="$PATH:/sbin:/usr/sbin" ldconfig -p | grep -q 'libvulkan\.so\.1'
}

has_driver && has_loader && exit 0

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

echo "No Vulkan driver found: installing Mesa's, which renders on the CPU." >&2
if command -v apt-get >/dev/null; then
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends mesa-vulkan-drivers libvulkan1
elif command -v dnf >/dev/null; then
    as_root dnf install -y mesa-vulkan-drivers vulkan-loader
elif command -v pacman >/dev/null; then
    as_root pacman -S --needed --noconfirm vulkan-swrast vulkan-icd-loader
else
    echo "Install your distribution's Mesa Vulkan package (lavapipe), and run this again." >&2
    exit 3
fi
