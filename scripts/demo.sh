#!/usr/bin/env bash
# Counts the words of a file, or of the texts that come with Go, through mrrun.
set -euo pipefail

if [[ -n ${1-} ]]; then
	files=("$1")
else
	# Every Go has the language's specification; most have Newton's Opticks too.
	root=$(go env GOROOT)
	files=()
	for file in "$root"/src/testdata/Isaac.Newton-Opticks.txt "$root"/doc/go_spec.html "$root"/src/fmt/doc.go; do
		[[ ! -f $file ]] || { files=("$file") && break; }
	done
fi

echo "\$ mrrun -m 'mrmap --words' -a count --top 10 ${files[*]} | mrmap --to bars"
mrrun -m 'mrmap --words' -a count --top 10 -- "${files[@]}" | mrmap --to bars
