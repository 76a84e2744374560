#!/usr/bin/env bash
# Install or upgrade Fogwatch as a service on 64-bit Raspberry Pi OS, or another Debian.
#
#   sudo systemd/install.sh      from a checkout, with a network
#   sudo FOLDER/install.sh       from a folder that download.sh made, with none
#   --root DIRECTORY             into a scratch directory instead of /
#
# Each release gets its own environment, and replaces the running one only once it has passed its checks.
set -euo pipefail
umask 022

fail() {
  echo "install.sh: $*" >&2
  exit 1
}

root=
if [ $# = 2 ] && [ "$1" = --root ]; then
  root=$(realpath "$2")
elif [ $# != 0 ]; then
  fail "usage: install.sh [--root DIRECTORY]"
fi
here=$(dirname "$(realpath "$0")")
home=$root/opt/fogwatch
settings=$root/etc/fogwatch
units=(fogwatch.service fogwatch-{display,collect,notify}.service)
extras=display,collect,notify
running=()

check_machine() {
  # Not uname: 32-bit Raspberry Pi OS runs on a 64-bit kernel.
  [ "$(getconf LONG_BIT)" = 64 ] ||
    fail "this system is 32-bit, and onnxruntime exists only for 64-bit: install Raspberry Pi OS (64-bit)"
  [ -n "$root" ] || [ "$(id -u)" = 0 ] || fail "it needs root: run it with sudo"
  python3 -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    fail "it needs Python 3.11 or later: use Raspberry Pi OS 12 (Bookworm) or later"
  python3 -I -c 'import ensurepip' 2>/dev/null || fail "it needs Python's venv: apt install python3-venv"
}

choose_source() {
  local wheels=("$here"/fogwatch-*.whl)
  if [ ${#wheels[@]} != 1 ]; then
    fail "$here holds several versions of Fogwatch: copy the new folder whole, not over the old one"
  elif [ -f "${wheels[0]}" ]; then
    source=(--no-index --find-links "$here" "${wheels[0]}[$extras]")
  elif [ -f "$here/../pyproject.toml" ]; then
    source=("$(dirname "$here")[$extras]")
  else
    fail "$here is neither in a checkout nor a folder that download.sh made"
  fi
}

build_release() {
  echo "Installing into $release"
  chmod 755 "$release"
  python3 -I -m venv "$release"
  "$release/bin/pip" install --quiet --no-cache-dir --disable-pip-version-check --only-binary :all: "${source[@]}"
  (cd "$here" && cp "${units[@]}" mosquitto* "$release")
}

# A running service has a configuration and perhaps a model, and the new release must take both.
check_release() {
  local config=
  if [[ " ${running[*]} " = *" fogwatch.service "* ]]; then
    config=$settings/site.toml
  fi
  "$release/bin/python" -I -m edge.doctor.release ${config:+"$config"}
}

# The display reads the record and adds acknowledgements. The service's group would give it the keys too.
share_record() {
  local service display
  service=$(grep '^fogwatch:' "$root/etc/passwd" | cut -d: -f3) || true
  display=$(grep '^fogwatch-display:' "$root/etc/passwd" | cut -d: -f3) || true
  cat >"$root/etc/tmpfiles.d/fogwatch.conf" <<EOF
d /var/lib/fogwatch/record 0750 fogwatch fogwatch
d /var/lib/fogwatch/acknowledgements 0770 fogwatch fogwatch
a+ /var/lib/fogwatch - - - - user:$display:--x,mask::r-x
a+ /var/lib/fogwatch/record - - - - user:$display:r-x,default:user:$display:r-x
a+ /var/lib/fogwatch/acknowledgements - - - - user:$display:rwx,default:user:$display:rwx,default:user:$service:rwx
EOF
  systemd-tmpfiles ${root:+--root="$root"} --create "$root/etc/tmpfiles.d/fogwatch.conf" ||
    echo "install.sh: the display cannot be given access to the record, so it will not show the past" >&2
}

prepare_system() {
  mkdir -p "$root"/{etc/sysusers.d,etc/tmpfiles.d,etc/systemd/system,usr/local/bin,var/lib} "$settings/credentials/notify"
  chmod 700 "$settings/credentials"
  cat >"$root/etc/sysusers.d/fogwatch.conf" <<EOF
u fogwatch - "Fogwatch service"
u fogwatch-display - "Fogwatch display"
u fogwatch-collect - "Fogwatch collector"
u fogwatch-notify - "Fogwatch notifications"
m fogwatch dialout
m fogwatch video
EOF
  systemd-sysusers ${root:+--root="$root"} "$root/etc/sysusers.d/fogwatch.conf"
  if [ ! -e "$root/var/lib/fogwatch" ]; then
    mkdir -m 750 "$root/var/lib/fogwatch"
    chown "$(grep '^fogwatch:' "$root/etc/passwd" | cut -d: -f3,4)" "$root/var/lib/fogwatch"
  fi
  share_record
  [ -e "$settings/site.toml" ] || "$release/bin/fogwatch" init --out "$settings/site.toml" 2>/dev/null
  cat >"$root/usr/local/bin/fogwatch" <<EOF
#!/bin/sh
# Under sudo, commands find the same passwords as the service.
if [ -r "$settings/credentials" ]; then
  export CREDENTIALS_DIRECTORY="\${CREDENTIALS_DIRECTORY:-$settings/credentials}"
fi
exec "$home/current/bin/fogwatch" "\$@"
EOF
  chmod 755 "$root/usr/local/bin/fogwatch"
}

has_systemd() { [ -d "$root/run/systemd/system" ]; }

switch_to() {
  sync --file-system "$1" # or a power cut could leave the link pointing at empty files
  ln -sfn "$1" "$home/next"
  mv -T "$home/next" "$home/current"
  (cd "$1" && install -m 644 ./*.service "$root/etc/systemd/system")
  sync --file-system "$1"
  if has_systemd; then systemctl daemon-reload; fi
  if [ ${#running[@]} != 0 ]; then systemctl restart "${running[@]}"; fi
}

# The model and the camera load after the service has said that it is ready.
check_running() {
  [ ${#running[@]} != 0 ] || return 0
  local started
  started=$(systemctl show --property MainPID "${running[@]}")
  sleep 15
  if [[ $started = *MainPID=0* ]] || [ "$(systemctl show --property MainPID "${running[@]}")" != "$started" ]; then
    fail "the new release did not keep running: see journalctl -u 'fogwatch*'"
  fi
}

undo() {
  set +e
  trap '' HUP INT TERM PIPE
  if [ "$(readlink "$home/current")" = "$release" ]; then
    if [ -n "$previous" ]; then switch_to "$previous"; else rm "$home/current"; fi
  fi
  [ "$(readlink "$home/current")" = "$release" ] || rm -rf "$release"
  echo "install.sh: failed${previous:+; the release that was installed before stays}" >&2
}

check_machine
choose_source
mkdir -p "$home/releases"
exec 9<"$home"
flock --nonblock 9 || fail "another installation is under way"
for unit in "${units[@]}"; do
  if has_systemd && systemctl is-active --quiet "$unit"; then running+=("$unit"); fi
done
previous=$(readlink "$home/current" || true)
release=$(mktemp -d "$home/releases/$(date -u +%Y%m%d)-XXXX")

trap undo EXIT
build_release
check_release
prepare_system
switch_to "$release"
check_running
[ -n "$previous" ] || systemctl ${root:+--root="$root"} enable --quiet fogwatch.service
trap - EXIT

find "$home/releases" -mindepth 1 -maxdepth 1 ! -samefile "$release" -exec rm -rf {} +
echo "Installed $("$release/bin/fogwatch" --version)${running[*]:+, and restarted ${running[*]}}."
[ -n "$previous" ] || cat <<EOF
Next: sudo fogwatch probe /dev/ttyUSB0    (or the port of your sensor)
      sudoedit $settings/site.toml
      sudo fogwatch doctor
      sudo systemctl start fogwatch
EOF
