package script

import (
	"fmt"
	"testing"
)

func TestFirst(t *testing.T) {
	t.Setenv("FIELDS", "-f 1")
	for command, want := range map[string]string{
		`a 'b c' $FIELDS "$FIELDS"`: `["a" "b c" "-f" "1" "-f 1"] true`,
		"{ (exec a); } # note\n":    `["a"] true`,
		"a b | c | d":               `["a" "b"] false`,
		"a || true":                 `["a"] false`,
		"X=1 a":                     `["a"] false`,
		"a 2>/dev/null":             `["a"] false`,
		"a part-$MR_PART":           `["a" "part-*"] false`,
		"a $(touch made) b":         `["a" "*" "b"] false`,
		"a - <(b)":                  `["a" "-" "*"] false`,
		"a b* $NOT_SET":             `["a" "b*"] false`,
		"a 'b*'":                    `["a" "b*"] true`,
		"a <file":                   `[] false`,
		"a; b":                      `["a"] false`,
		"a && b":                    `["a"] false`,
		"a '":                       `[] false`,
		"":                          `[] false`,
	} {
		if args, alone := First(command); fmt.Sprintf("%q %v", args, alone) != want {
			t.Errorf("%s: got %q %v, want %s", command, args, alone, want)
		}
	}
}

func FuzzFirst(f *testing.F) {
	f.Add(`X=1 a "${b:-c}" $((1+2)) {1..3} <(d) | e`)
	f.Add("a {1..99999999999}")
	f.Fuzz(func(t *testing.T, command string) {
		if args, alone := First(command); alone && len(args) == 0 {
			t.Errorf("%q is alone with no words", command)
		}
	})
}
