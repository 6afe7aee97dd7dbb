#!/bin/sh
# Installs or upgrades Fleet Deck in ~/.local, from a release if there is one and else with cargo.
#
#   FLEET_DECK_REPOSITORY  the repository's web address; by default this checkout's origin
#   PREFIX                 where bin/ and share/ go
#   --plugin               also link the deck where herdr-plugin.toml looks for it
set -eu

say() {
  echo "install.sh: $*" >&2
  # Herdr shows nothing of a plugin's build until it has ended.
  if [ -n "$plugin" ] && [ ! -t 2 ]; then (echo "Fleet Deck: $*" >/dev/tty) 2>/dev/null || true; fi
}
fail() { say "$*. Nothing was installed."; exit 1; }

plugin=
case ${1-} in
  "") ;;
  --plugin) plugin=yes ;;
  *) echo "usage: install.sh [--plugin]" >&2; exit 2 ;;
esac

checkout=$(cd "$(dirname "$0")" && pwd)
[ -f "$checkout/herdr-plugin.toml" ] || checkout=
prefix=${PREFIX:-$HOME/.local}
platform=$(uname -sm | tr 'A-Z ' 'a-z-' | sed 's/darwin/macos/; s/arm64/aarch64/')
repository=${FLEET_DECK_REPOSITORY-}
if [ -z "$repository" ] && [ -n "$checkout" ]; then
  repository=$(git -C "$checkout" config --get remote.origin.url || true)
fi
# A remote in SSH's form becomes a web address, and one with a password loses it.
repository=$(printf %s "$repository" | sed -E '
  s#^ssh://([^@/]*@)?([^:/]*)(:[0-9]+)?/#https://\2/#
  s#^[^@/]*@([^:/]*):#https://\1/#
  s#^(https?://)[^@/]*@#\1#
  s#(\.git)?/*$##')

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
trap 'exit 1' HUP INT TERM
mkdir "$stage/new"

download() { curl --fail --silent --location --connect-timeout 20 --output "$stage/$1" "$release/$1"; }
sha256() { { sha256sum || shasum -a 256; } <"$1" 2>/dev/null | cut -d' ' -f1; }

# Fails if there is no release that runs here. A damaged one ends the script.
from_release() {
  case $repository in http://* | https://*) ;; *) return 1 ;; esac
  release=$repository/releases/latest/download
  if [ -n "$checkout" ]; then
    version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$checkout/herdr-plugin.toml")
    release=$repository/releases/download/v$version
  fi
  download SHA256SUMS || return 1
  line=$(grep -E "^[0-9a-f]{64}  fleet-deck-[0-9a-z.-]+-$platform\.tar\.gz$" "$stage/SHA256SUMS") || return 1
  archive=${line##* }
  say "downloading $release/$archive"
  download "$archive" || fail "the download failed; try again"
  [ "$(sha256 "$stage/$archive")" = "${line%% *}" ] || fail "$archive does not match its hash; try again"
  tar -xzf "$stage/$archive" -C "$stage/new" --strip-components 1 || fail "$archive cannot be unpacked"
  "$stage/new/bin/deck" --version >/dev/null 2>&1
}

from_source() {
  why="${repository:-this checkout} has no release that runs on $platform, or cannot be reached"
  command -v cargo >/dev/null || fail "$why; install Rust from https://rustup.rs to build it"
  say "$why. Building it with cargo, which takes several minutes."
  if [ -n "$checkout" ]; then set -- --path "$checkout/deck"; else set -- --git "$repository" deck; fi
  # Unless the stage is on its PATH, cargo tells the user to add that temporary folder.
  PATH=$PATH:$stage/new/bin \
    cargo install --locked --force --no-track --features all-programs --root "$stage/new" "$@" ||
    fail "the build failed"
}

[ -n "$repository$checkout" ] || fail "set FLEET_DECK_REPOSITORY to the repository's address"
from_release || from_source

mkdir -p "$prefix/bin" "$prefix/share" "$stage/new/share/fleet-deck"
# `deck agent install` fetches other platforms' agents from here.
echo "$repository" >"$stage/new/share/fleet-deck/repository"
rm -rf "$prefix/share/fleet-deck/agents"
cp -R "$stage/new/share/." "$prefix/share"
# A program that is running is replaced by renaming, never overwritten.
for program in edge-agent aggregator deck; do
  cp "$stage/new/bin/$program" "$prefix/bin/.$program.new"
  mv -f "$prefix/bin/.$program.new" "$prefix/bin/$program"
done
if [ -n "$plugin" ]; then
  mkdir -p "$checkout/target/release"
  ln -sf "$prefix/bin/deck" "$checkout/target/release/deck"
fi

say "$("$prefix/bin/deck" --version) is in $prefix/bin."
found=$(command -v deck || true)
if [ -z "$found" ]; then
  say "To have it on your PATH, add to your shell's profile: export PATH=\"$prefix/bin:\$PATH\""
elif [ "$found" != "$prefix/bin/deck" ]; then
  say "$found comes earlier on your PATH. Remove it to use this one."
fi
