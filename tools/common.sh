# Paths and helpers that the scripts of this checkout share. Source it from bash.
# shellcheck shell=bash disable=SC2034

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=$(realpath -m "${CUDAEXT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rules_cudaext}")

digest() {
  sha256sum | cut -c1-16
}

# conda_install PREFIX PACKAGE... installs packages from conda-forge, once. An environment cannot be
# moved, so it is made in place, under a lock, and marked when it is whole.
conda_install() {
  local prefix=$1
  shift
  [[ ! -e $prefix/installed ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "${0##*/}: micromamba is not on PATH; it is needed to install $* from conda-forge" >&2
    return 1
  fi
  mkdir -p "${prefix%/*}"
  (
    flock 9
    [[ ! -e $prefix/installed ]] || exit 0
    echo "${0##*/}: installing $* in $prefix" >&2
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2 &&
      touch "$prefix/installed"
  ) 9>"$prefix.lock"
}

bazel_version=${CUDAEXT_BAZEL_VERSION:-$(<"$checkout/.bazelversion")}
bazel_prefix=$cache/bazel-$bazel_version
# Named after all that decides its contents, so that checkouts of different ages share a cache.
offline=$cache/offline-$({
  echo "$bazel_version ${CUDAEXT_MODULES:-}"
  cat "$checkout"/tools/offline/*.py
  grep -E '^bazel_dep\(name = "(rules_go|gazelle)"' "$checkout/MODULE.bazel"
} | digest)

# Prints the checkout's files that exist and that git does not ignore, each followed by NUL.
list_files() {
  local file
  git -C "$checkout" ls-files -z --cached --others --exclude-standard | while IFS= read -rd '' file; do
    [[ ! -e $checkout/$file ]] || printf '%s\0' "$file"
  done
}

# build_programs DIR [ARGUMENT]... builds the static programs that CUDAEXT_PREBUILT names. The
# arguments are further flags, then further packages, for `go build`.
build_programs() {
  CGO_ENABLED=0 go -C "$checkout" build -buildvcs=false -ldflags="-s -w" -o "$1/" "${@:2}" \
    ./cmd/builder ./cmd/cudaext ./gazelle_ext/cmd/gazelle
}
