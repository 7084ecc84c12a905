package mrreduce

import (
	"errors"
	"regexp"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/window"
)

// explain gives a better hint where min or max met a time that needs a format.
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
		if timeOfDay := regexp.MustCompile(`^\d\d:\d\d(:\d\d)?$`); timeOfDay.Match(bad.Value) {
			return hint.With(err, "for times of day in this form, use "+twin.String())
		}
		if formats := window.GuessFormats(bad.Value); len(formats) > 0 {
			remedy := "for times, use -a " + hint.Quote(spec.Op+":(time(${"+spec.Field+`},"`+formats[0]+`"))`)
			for _, other := range formats[1:] {
				remedy += `, or the format "` + other + `" if that is how they are written`
			}
			return hint.With(err, remedy)
		}
	}
	return err
}
