#!/bin/bash
# sandbox.sh MOUNT NAME COMMAND...: runs a command under bubblewrap, with no network and with the view NAME as
# /judge. The view is made if need be, and stays afterwards. Write MOUNT/.views/NAME.conf first to limit it.
set -euo pipefail
(($# >= 3)) || { echo "usage: $0 MOUNT NAME COMMAND..." >&2 && exit 2; }
view=$1/.views/$2
[[ -d $view ]] || mkdir "$view"

# The agent gets /usr, where an installed kernalinfs keeps the problems' references and examples.
hidden=()
for data in /usr/{,*/,*/*/}share/kernalinfs; do
    [[ ! -d $data ]] || hidden+=(--tmpfs "$(realpath "$data")")
done

exec bwrap --unshare-all --unshare-user --uid 1000 --gid 1000 --die-with-parent --new-session \
    --clearenv --setenv PATH /usr/bin:/bin --setenv HOME /tmp \
    --ro-bind /usr /usr --ro-bind-try /bin /bin --ro-bind-try /lib /lib --ro-bind-try /lib64 /lib64 \
    --ro-bind-try /etc/alternatives /etc/alternatives --dev /dev --proc /proc --tmpfs /tmp "${hidden[@]}" \
    --bind "$view" /judge --chdir /judge "${@:3}"
