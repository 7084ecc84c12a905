# Finds or receives the tools on a host, and becomes the worker. The driver sets marker, system, hash
# and tools. This is one compound command, so the shell has read all of it before any binary follows.
# shellcheck shell=sh disable=SC2154,SC3067
{
	# Start-up files may have printed anything, with or without a newline.
	say() { printf '\n%s %s\n' "$marker" "$*"; }
	private() { mkdir -p "${1%/*}" && { mkdir -m 700 "$1" || :; } && [ -O "$1" ] && [ ! -h "$1" ] && [ -w "$1" ]; } 2>/dev/null
	start() {
		say start
		MR_CACHE=$cache exec "$1" --worker
	}
	command -v bash >/dev/null || { say fail "bash is not installed there"; exit; }
	cache=${XDG_CACHE_HOME:-$HOME/.cache}/mrtools/hosts
	private "$cache" || { cache=${TMPDIR:-/tmp}/mrtools-$(id -u) && private "$cache"; } ||
		{ say fail "neither ~/.cache nor $cache can be written"; exit; }
	found=$(uname -sm)
	case $found in
	*\ x86_64) found="${found% *} amd64" ;;
	*\ aarch64) found="${found% *} arm64" ;;
	esac
	if [ "$(echo "$found" | tr '[:upper:]' '[:lower:]')" != "$system" ]; then
		installed=$(PATH=$PATH:$HOME/.local/bin:$HOME/bin:$HOME/go/bin:/usr/local/bin:/opt/homebrew/bin && command -v mrrun) && start "$installed"
		say foreign "$found"
		exit
	fi
	dir=$cache/tools-$hash
	for tool in $tools; do
		name=${tool%:*} size=${tool#*:}
		[ -x "$dir/$name" ] && [ $(($(wc -c <"$dir/$name"))) = "$size" ] && continue
		if mkdir -p "$dir" && part=$(mktemp "$dir/.XXXXXXXX") && say send "$name" && head -c "$size" >"$part" &&
			[ $(($(wc -c <"$part"))) = "$size" ] && chmod 700 "$part" && mv -f "$part" "$dir/$name"; then
			continue
		fi
		rm -f "$part"
		say fail "could not write $dir/$name"
		exit
	done
	start "$dir/mrrun"
}
