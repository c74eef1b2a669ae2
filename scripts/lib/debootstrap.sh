# shellcheck shell=bash
# Makes the root file system of a Debian 13 system.

debian_mirror() {
  # shellcheck disable=SC2016 # apt expands this
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p
}

# Usage: bootstrap_debian_13 FOLDER [DEBOOTSTRAP_OPTION]...
bootstrap_debian_13() {
  local root=$1 mirror log
  shift
  mirror=$(debian_mirror)
  log=$(as_root debootstrap --variant=minbase "$@" trixie "$root" ${mirror:+"$mirror"}) ||
    die "debootstrap failed: $(tail <<<"$log")"
  as_root rm -rf "$root"/var/cache/apt/* "$root"/var/lib/apt/lists/* \
    "$root"/usr/share/{info,locale,man}/*
}
