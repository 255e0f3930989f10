# shellcheck shell=bash
# Shared by the scripts in this folder: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Each need is "Debian package:a shell command that succeeds if it is there".
build_needs=(
  "g++:command -v c++"
  "cmake:command -v cmake"
  "ninja-build:command -v ninja"
  "pkg-config:command -v pkg-config"
  "libsystemc-dev:pkg-config systemc"
  "libboost-dev:has_header boost/asio.hpp"
  "libfmt-dev:pkg-config fmt"
  "libcli11-dev:has_header CLI/CLI.hpp"
  "libyaml-cpp-dev:pkg-config yaml-cpp"
  "nlohmann-json3-dev:has_header nlohmann/json.hpp"
  "libpcap-dev:pkg-config libpcap"
  "libopenblas-dev:pkg-config openblas"
  "libelf-dev:pkg-config libelf"
  "libasmjit-dev:has_header asmjit/x86.h"
  "libflatbuffers-dev:has_header flatbuffers/flatbuffers.h"
  "libnlopt-dev:pkg-config nlopt"
  "libjs-chart.js:test -d /usr/share/javascript/chart.js"
)

# shellcheck disable=SC2034 # for the scripts that read this one
package_needs=("dpkg-dev:command -v dpkg-shlibdeps" "file:command -v file" "python3-venv:python3 -c 'import ensurepip'")

# It is large, so only what builds firmware asks for it.
need_riscv_gcc() {
  install_missing "gcc-riscv64-unknown-elf:command -v \"\${TWINBED_RISCV_GCC:-riscv64-unknown-elf-gcc}\""
}

# What the OpenCL driver is built with, and the clang and built-in functions that aoc takes from PoCL.
need_opencl() {
  install_missing "ocl-icd-opencl-dev:pkg-config OpenCL && has_header CL/cl_icd.h" "zlib1g-dev:pkg-config zlib" \
    "libboost-context-dev:c++ -print-file-name=libboost_context.so | grep /" "python3:command -v python3" \
    "pocl-opencl-icd:ls \"\${TWINBED_POCL_DATA:-/usr/share/pocl}\"/kernel-*.bc"
}

build_opencl() {
  need_opencl
  [ -e "$root/build/opencl/twinbed.icd" ] || configure "$root/build"
  cmake --build "$root/build" --target twinbed_opencl --parallel "$(nproc)" | { grep -v 'no work to do' || true; } >&2
}

has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | c++ -E -x c++ -
}

# Prints the packages of the needs that are not met.
missing_packages() {
  local need
  for need in "$@"; do
    eval "${need#*:}" >/dev/null 2>&1 || echo "${need%%:*}"
  done
}

# Messages go to standard error, so that `tools/run --json` prints nothing but its result.
install_missing() {
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-env}" >/dev/null; then
    echo "Install these, or your system's packages for them, and run this again: ${missing[*]}" >&2
    exit 1
  fi
  echo "Installing with apt-get: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# configure FOLDER [CMAKE OPTION]...
configure() {
  local folder=$1 generator=()
  shift
  [ -e "$folder/CMakeCache.txt" ] || generator=(-G Ninja)
  cmake -S "$root" -B "$folder" "${generator[@]}" --log-level=WARNING "$@" >&2
}

# Builds build/bin/twinbed, and says nothing if it is up to date.
build_program() {
  install_missing "${build_needs[@]}"
  [ -e "$root/build/build.ninja" ] || [ -e "$root/build/Makefile" ] || configure "$root/build"
  if [ -e "$root/build/build.ninja" ] && ninja -C "$root/build" -n twinbed | grep -q 'no work to do'; then return; fi
  cmake --build "$root/build" --target twinbed --parallel "$(nproc)" >&2
}
