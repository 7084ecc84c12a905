package cli

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{"0": 0, "1.5": 1500 * time.Millisecond, "500ms": time.Second / 2, "1h30m": 90 * time.Minute, "7d": 7 * day, "1w1.5d1h": 8*day + 13*time.Hour} {
		if got, err := ParseDuration(text); err != nil || got != want {
			t.Errorf("%s is %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1s", "d", "1x", "1h1d", "1d1w", "99999w", "1d5", "."} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q is %v", text, got)
		}
	}
}

func FuzzDurationsAgreeWithPackageTime(f *testing.F) {
	for _, text := range []string{"1h30m", "1w1.5d1h", "106751d23h47m17s", ".5"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseDuration(text)
		if got < 0 {
			t.Fatalf("%q is %v", text, got)
		}
		if want, theirs := time.ParseDuration(text); theirs == nil && !strings.ContainsAny(text, "+-") && (err != nil || got != want) {
			t.Fatalf("%q is %v, %v; want %v", text, got, err, want)
		}
	})
}

// FuzzValuesAndOperandsStayText checks that no text is taken for syntax once its place is known.
func FuzzValuesAndOperandsStayText(f *testing.F) {
	for _, text := range []string{"help", "--", "-", "--help", "a,b", "=x", " 010 ", "--generate-bash-completion", "-k", "\xff"} {
		f.Add(text, text)
	}
	f.Fuzz(func(t *testing.T, value, operand string) {
		for _, spelled := range [][]string{{"-rk", value}, {"--key=" + value, "-r"}, {"--rev", "--k", value}} {
			var keys []string
			var reverse bool
			options := []Option{Strings(&keys, "-k, --key KEY", ""), Bool(&reverse, "-r, --reverse", "")}
			operands, err := Parse(options, slices.Concat([]string{"first"}, spelled, []string{"--", operand}))
			if err != nil || !reverse || !slices.Equal(keys, []string{value}) || !slices.Equal(operands, []string{"first", operand}) {
				t.Fatalf("%q gave keys %q, operands %q, error %v", spelled, keys, operands, err)
			}
			if _, err := Parse(options, strings.Fields(value)); err != nil && strings.Contains(err.Error(), flagName("key")) && !strings.Contains(value, flagName("key")) {
				t.Fatalf("the message shows an inner name: %v", err)
			}
		}
	})
}
