#!/usr/bin/env bash
# install.sh BIN PREFIX [NATIVE_BIN]: lays out the tools in BIN, with their manual, under PREFIX.
# NATIVE_BIN has tools that run on this machine, to print the completions, if those in BIN do not.
# GOOS and GOARCH then say what those are for.
set -euo pipefail
bin=$1 prefix=$2 native=${3:-$1}
source=$(dirname "$0")/..
share=$prefix/share
umask 022

mkdir -p "$prefix/bin" "$share"/{man/man1,man/man7,doc/mrtools/sample,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
for main in "$source"/cmd/mr*; do
	tool=${main##*/}
	install -m 755 "$bin/$tool" "$prefix/bin/"
	"$native/$tool" --completion bash >"$share/bash-completion/completions/$tool"
	"$native/$tool" --completion zsh >"$share/zsh/site-functions/_$tool"
	"$native/$tool" --completion fish >"$share/fish/vendor_completions.d/$tool.fish"
done
install -m 755 "$source"/scripts/sources/mrtail-* "$prefix/bin/"
"$source/scripts/notices.sh" >"$share/doc/mrtools/NOTICES"
install -m 644 "$source"/man/*.1 "$share/man/man1/"
install -m 644 "$source"/man/*.7 "$share/man/man7/"
install -m 644 "$source"/{README,CHANGELOG}.md "$source"/docs/*.{md,svg} "$share/doc/mrtools/"
install -m 644 "$source"/docs/sample/* "$share/doc/mrtools/sample/"
