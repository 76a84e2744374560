#!/usr/bin/env bash
# On a workstation with a network: make a folder from which install.sh works on a box with none.
#
#   systemd/download.sh FOLDER [ARCHITECTURE]      aarch64, the default, or x86_64
set -euo pipefail

folder=${1:?usage: download.sh FOLDER [ARCHITECTURE]}
architecture=${2:-aarch64}
here=$(cd "$(dirname "$0")" && pwd)
# Python, and the minor version of glibc, in Raspberry Pi OS 12 (Bookworm) and 13 (Trixie).
systems=(3.11:36 3.13:41)

mkdir -p "$folder"
if [ -n "$(ls -A "$folder")" ]; then
  echo "download.sh: $folder is not empty: name a new folder" >&2
  exit 1
fi
python3 -m pip wheel --quiet --no-deps --wheel-dir "$folder" "$here/.."
wheel=$(echo "$folder"/fogwatch-*.whl)
for system in "${systems[@]}"; do
  # Given a platform, pip does not work out the older ones that also fit.
  platforms=(--platform "manylinux2014_$architecture")
  for minor in $(seq 17 "${system#*:}"); do
    platforms+=(--platform "manylinux_2_${minor}_$architecture")
  done
  # pip judges "needed before Python 3.13" by the workstation's Python, and so may miss typing-extensions.
  python3 -m pip download --quiet --only-binary :all: --python-version "${system%:*}" "${platforms[@]}" \
    --dest "$folder" "${wheel}[display,collect,notify]" typing-extensions
done
cp "$here"/install.sh "$here"/*.service "$here"/mosquitto* "$folder"
echo "Copy $folder to the box, and there run: sudo bash $(basename "$folder")/install.sh"
