# Finds or receives the tools on a host, and becomes the worker. The driver sets marker, worker, system, hash
# and tools. This is one compound command, so the shell has read all of it before any binary follows.
# shellcheck shell=sh disable=SC2154,SC3067
{
	# Start-up files may have printed anything, with or without a newline.
	say() { printf '\n%s %s\n' "$marker" "$*"; }
	ours() { [ -O "$cache" ] && [ ! -h "$cache" ] && [ -w "$cache" ]; }
	create() { mkdir -p "${cache%/*}" && { mkdir -m 700 "$cache" || :; } && ours; }
	# -x is false on a file system that is mounted noexec.
	whole() { [ -x "$1/${tool%:*}" ] && [ $(($(wc -c <"$1/${tool%:*}"))) = "${tool#*:}" ]; }
	# One wc for all tools makes a warm start quicker.
	cached() {
		# shellcheck disable=SC2046
		set -- $(cd "$dir" 2>/dev/null && wc -c mr* 2>/dev/null)
		for tool in $tools; do
			case " $* " in *" ${tool#*:} ${tool%:*} "*) [ -x "$dir/${tool%:*}" ] || return ;; *) return 1 ;; esac
		done
	}
	# All that was asked for is read, even when the disk is full.
	receive() {
		true >"$new/$worker" && chmod 700 "$new/$worker" && [ -x "$new/$worker" ] || return
		for tool in $tools; do
			whole "$dir" && continue
			say send "${tool%:*}"
			head -c "${tool#*:}" | { cat >"$new/${tool%:*}" || { cat >/dev/null && false; }; } &&
				chmod 700 "$new/${tool%:*}" && whole "$new" || return
		done
	}
	# Hosts may share the directory. ln replaces nothing that another is running; mv is for a damaged copy.
	publish() {
		for tool in $tools; do
			whole "$dir" || ln "$new/${tool%:*}" "$dir" || whole "$dir" || mv -f "$new/${tool%:*}" "$dir" || return
		done
	}
	install() {
		create && mkdir -p "$dir" && new=$(mktemp -d "$dir/.XXXXXXXX") || return
		receive && publish
		rm -rf "$new"
		cached
	}
	start() {
		say start
		MR_CACHE=$cache exec "$1" --worker
	}

	command -v bash >/dev/null || { say fail "bash is not installed there"; exit; }
	user=$(id -u)
	set -- "${XDG_CACHE_HOME:-$HOME/.cache}/mrtools/hosts" "${TMPDIR:-/tmp}/mrtools-$user" "/var/tmp/mrtools-$user" "/dev/shm/mrtools-$user"
	found=$(uname -sm)
	case $found in
	*\ x86_64) found="${found% *} amd64" ;;
	*\ aarch64) found="${found% *} arm64" ;;
	esac
	if [ "$found" != "$system" ]; then
		installed=$(PATH=$PATH:$HOME/.local/bin:$HOME/bin:$HOME/go/bin:/usr/local/bin:/opt/homebrew/bin && command -v "$worker") ||
			{ say foreign "$found"; exit; }
		for cache; do create 2>/dev/null && start "$installed"; done
	else
		for cache; do dir=$cache/tools-$hash && ours && cached && start "$dir/$worker"; done
		for cache; do dir=$cache/tools-$hash && install 2>/dev/null && start "$dir/$worker"; done
	fi
	say unfit "$*"
	exit
}
