package mrreduce

import (
	"errors"
	"regexp"
	"time"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/window"
)

// explain gives a better hint where min or max met a time in place of a number.
func (l *loader) explain(err error) error {
	bad, ok := errors.AsType[*record.ValueError](err)
	if !ok || !errors.Is(bad, decimal.ErrSyntax) {
		return err
	}
	for _, spec := range l.Aggregates {
		twin, hasTwin := spec.ForText()
		if !hasTwin || l.fields.columns[spec.Field] != bad.Column {
			continue
		}
		// Times sort as text only if they start with the year, and are all on one clock.
		if sortsAsText := regexp.MustCompile(`^\d{4}-\d\d(-\d\d([T ]\d\d:[\d:.]+)?)?$|^\d\d:\d\d(:\d\d)?$`); sortsAsText.Match(bad.Value) {
			return hint.With(err, "for dates and times in this form, use "+twin.String())
		}
		convert := func(arguments string) string {
			return "--set 'epoch=time(${" + spec.Field + "}" + arguments + ")' -a " + spec.Op + ":epoch"
		}
		if _, notTime := window.NewParser("", time.UTC, l.Batch.Clock).Parse(bad.Value); notTime == nil {
			return hint.With(err, "for times, use "+convert(""))
		}
		if formats := window.GuessFormats(bad.Value); len(formats) > 0 {
			remedy := "for times, use " + convert(`,"`+formats[0]+`"`)
			for _, other := range formats[1:] {
				remedy += `, or the format "` + other + `" if that is how they are written`
			}
			return hint.With(err, remedy)
		}
	}
	return err
}
