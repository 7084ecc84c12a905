package driver

import (
	"io"
	"slices"
	"strings"

	"mrtools/internal/script"
)

// needsMrcat reports whether a task may want mrcat, which is too large to ship to every job. A user's command may
// call it in any way, so any mention counts.
func (r *run) needsMrcat() bool {
	const mostScript = 64 << 10
	texts := slices.Concat(r.Inputs, r.With)
	for _, given := range r.Given {
		texts = append(texts, given.Arg)
	}
	for index, file := range r.files.Files {
		if texts = append(texts, file.Name); !file.Mode.IsDir() && file.Size <= mostScript {
			_ = r.files.Read(index, func(script io.Reader) error { // one that cannot be read fails when it is shipped
				text, err := io.ReadAll(script)
				texts = append(texts, string(text))
				return err
			})
		}
	}
	mentions := func(text string, words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	}
	// The operands of a list's tasks are not known yet.
	return mentions(strings.Join(texts, "\n"), "mrcat", "s3://", "parquet", "--encoding", ".xz", ".lz4") || mentions(r.Each, script.Tools...) || r.plan.MayNeedMrcat()
}
