#!/bin/sh
# Installs mini-agentic for this user, or upgrades it.
#
#   sh install.sh RELEASE_URL [PROGRAM]
#
# PROGRAM is mini-agentic (the default) or mini-agentic-cloud. It goes to
# MINIAGENTIC_BIN, by default ~/.local/bin.
set -eu

release=''

fail() {
	echo "install.sh: $*" >&2
	exit 1
}

download() {
	curl --fail --silent --show-error --location --output "$work/$1" -- "${release%/}/$1" ||
		fail "could not download $1; check the release's address"
}

checksum() {
	if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# A script cut off in transit never reaches the call on the last line.
main() {
	release=${1:-$release}
	program=${2:-mini-agentic}
	bin=${MINIAGENTIC_BIN:-$HOME/.local/bin}
	[ -n "$release" ] || fail "give the release's address: sh install.sh URL"

	case $(uname -s) in
	Linux) os=linux ;;
	Darwin) os=darwin ;;
	*) fail "there is no release for $(uname -s); on Windows use install.ps1" ;;
	esac
	case $(uname -m) in
	x86_64 | amd64) arch=amd64 ;;
	aarch64 | arm64) arch=arm64 ;;
	*) fail "there is no release for $(uname -m); build from source with Go" ;;
	esac
	archive=${program}_${os}_$arch.tar.gz

	mkdir -p "$bin"
	# Beside its destination, so that the last step is an atomic rename.
	work=$(mktemp -d "$bin/.install.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	trap 'exit 130' INT TERM
	download checksums.txt
	download "$archive"
	grep -qxF "$(checksum <"$work/$archive")  $archive" "$work/checksums.txt" ||
		fail "$archive does not match its checksum, so nothing was installed"

	tar -xzf "$work/$archive" -C "$work" "$program"
	mv -f "$work/$program" "$bin/$program"
	if [ "$program" = mini-agentic ]; then ln -sf mini-agentic "$bin/miniagentic"; fi

	echo "Installed $bin/$program"
	case :$PATH: in
	*:"$bin":*) ;;
	*) echo "That folder is not on your PATH. Add it: export PATH=\"$bin:\$PATH\"" ;;
	esac
}

main "$@"
