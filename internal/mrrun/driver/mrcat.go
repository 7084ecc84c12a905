package driver

import (
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/script"
)

// needsMrcat reports whether a task may want mrcat, which is too large to ship to every job. A user's command may
// call it in any way, so any mention counts.
func (r *run) needsMrcat() bool {
	const mostScript = 64 << 10
	var text strings.Builder
	fmt.Fprintln(&text, r.Inputs, r.With, r.Given)
	for index, file := range r.files.Files {
		fmt.Fprintln(&text, file.Name)
		if !file.Mode.IsDir() && file.Size <= mostScript {
			_ = r.files.Copy(index, &text) // one that cannot be read fails when it is shipped
		}
	}
	mentions := func(text string, words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	}
	// The operands of a list's tasks are not known yet.
	return mentions(text.String(), "mrcat", "s3://", "parquet", "xlsx", "--encoding", ".xz", ".lz4") || mentions(r.Each, script.Tools...) || r.plan.MayNeedMrcat()
}
