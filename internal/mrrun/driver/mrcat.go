package driver

import (
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/codec"
	"mrtools/internal/format"
	"mrtools/internal/launch"
	"mrtools/internal/script"
)

// needsMrcat reports whether a task may want mrcat, which is too large to ship to every job.
func (r *run) needsMrcat() bool {
	const largestScript = 64 << 10
	for index, file := range r.files.Files {
		head := r.files.Head(index, largestScript)
		isScript := file.Size <= largestScript
		if codec.MayNeedMrcat(file.Name, head) || mayCallMrcat(file.Name) || isScript && mayCallMrcat(string(head)) {
			return true
		}
	}
	hasUnknownOperands := mentions(r.Each, script.Tools)
	return hasUnknownOperands || mayCallMrcat(fmt.Sprint(r.Inputs, r.With, r.Given)) || r.plan.MayNeedMrcat()
}

// mayCallMrcat takes any mention for a call, since a user's command may make one in any way.
func mayCallMrcat(text string) bool {
	return mentions(text, slices.Concat([]string{launch.Mrcat, "s3://", "--encoding"}, format.MrcatNames(), codec.MrcatEndings()))
}

func mentions(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
