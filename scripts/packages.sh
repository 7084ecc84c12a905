# shellcheck shell=bash
# Functions that install what the tests and the benchmark need. Source this file.

mrtools_cache=${XDG_CACHE_HOME:-$HOME/.cache}/mrtools

# debian_packages PACKAGE...: installs those that are missing.
debian_packages() {
	local package missing=() as_root=()
	if ! command -v dpkg-query >/dev/null; then
		echo "this is not Debian; make sure that these are installed: $*" >&2
		return
	fi
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	((EUID == 0)) || as_root=(sudo)
	"${as_root[@]}" apt-get update -qq >&2
	# The tests start daemons of their own, so the packages are kept from starting theirs now.
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive RUNLEVEL=1 SYSTEMD_OFFLINE=1 apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# conda_packages NAME PROGRAM PACKAGE...: makes the environment NAME unless it has PROGRAM, and adds it to the end of PATH.
conda_packages() {
	local prefix=$mrtools_cache/$1 program=$2
	shift 2
	if [[ ! -x $prefix/bin/$program ]]; then
		if ! command -v micromamba >/dev/null; then
			echo "install micromamba, or put these conda-forge packages in $prefix: $*" >&2
			return 1
		fi
		rm -rf "$prefix"
		micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2
	fi
	PATH=$PATH:$prefix/bin
}
