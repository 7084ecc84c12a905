package expr

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/window"
)

// randomTime returns a time near the spring's change of clocks in Oslo, in some form.
func randomTime(r *rand.Rand, local *time.Location) (at time.Time, text string) {
	at = time.Date(2026, 3, 29, 0, 0, 0, 0, local).Add(time.Duration((r.Int64N(9)-4)<<r.IntN(18)) * 450 * time.Second / 512).Truncate(time.Millisecond)
	zone := time.FixedZone("", 3600*[]int{0, 2, -11, 14}[r.IntN(4)])
	switch r.IntN(7) {
	case 0, 1:
		text = at.In(local).Format(time.DateOnly)
		at, _ = time.ParseInLocation(time.DateOnly, text, local)
		return at, text
	case 2:
		return at, at.In(local).Format("2006-01-02 15:04:05.999")
	case 3:
		return at.Truncate(time.Second), at.In(zone).Format("02/Jan/2006:15:04:05 -0700")
	}
	return at, at.In(zone).Format([]string{time.RFC3339Nano, "2006-01-02 15:04:05.000 -0700", "2006-01-02T15:04:05.999Z07"}[r.IntN(3)])
}

func TestEveryComparisonOfTimesIsOfInstants(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	for range 200 {
		zone := []string{"UTC", "Europe/Oslo", "Pacific/Kiritimati"}[r.IntN(3)]
		local, _ := time.LoadLocation(zone)
		bound, value := randomTime(r, local)
		operator := []string{"<", "<=", "==", ">=", ">"}[r.IntN(5)]
		times, lines := make([]time.Time, 100), make([]string, 100)
		for i := range times {
			times[i], lines[i] = randomTime(r, local)
		}
		input := "x\ty\n" + strings.Join(lines, "\t"+value+"\n") + "\t" + value + "\n\t" + value + "\n"
		for _, args := range [][]string{
			{"--where", "x" + operator + value}, {"--where", "x" + operator + quote(value)}, {"--if", "x" + operator + quote(value)},
			{"--if", `x!="" and x` + operator + "y"}, {"--var", "v=" + value, "--if", "x" + operator + "v"}, {"--if", "time(x)" + operator + "y"},
			{"--if", "max(x,x)" + operator + quote(value)},
		} {
			got, err := evaluate(blockOf(input), options(append(args, "--tz", zone)...))
			if _, keptEmpty := got[len(times)]; err != nil || keptEmpty {
				t.Fatalf("%q: %v; an empty time is kept: %v", args, err, keptEmpty)
			}
			for i, at := range times {
				if _, kept := got[i]; kept != strings.Contains(operator, "<=>"[1+at.Compare(bound):][:1]) {
					t.Fatalf("%q in %s on %s is %v", args, zone, lines[i], kept)
				}
			}
		}
	}
}

func TestWhereAgreesWithIf(t *testing.T) {
	values := []string{"", " ", "NA", "0", "10", "9.0", "-1e1", "abc", "a␉b", "a␊", "2026-03", "2026-03-01", "2026-03-01T00:00Z", "2026-02-30", "1772323200", "Mar  1 09:00:00"}
	outcome := func(field string, args ...string) string {
		block := blockOf("x\ty\n" + field + "\t1\n")
		block.Origin.Nulls.Texts = []string{"NA"}
		got, err := evaluate(block, options(args...))
		return fmt.Sprint(len(got), err != nil)
	}
	for _, value := range values {
		for _, operator := range []string{"=", "!=", "==", "<", "<=", ">", ">=", "~", "!~"} {
			asIf := "x" + test{operator: operator}.ifOperator()
			pairs := [][2]string{{"x" + operator + `"` + value + `"`, asIf + quote(value)}}
			if isOrder := strings.ContainsAny(operator, "<>"); isNumber(value) && (isOrder || operator == "==") {
				pairs = append(pairs, [2]string{"x" + operator + value, asIf + value})
			} else if value != " " && !isOrder && operator != "==" || isOrder && strings.HasPrefix(value, "2026-03") {
				pairs = append(pairs, [2]string{"x" + operator + value, asIf + quote(value)})
			}
			for _, pair := range pairs {
				for _, field := range values {
					if byWhere, byIf := outcome(field, "--where", pair[0]), outcome(field, "--if", pair[1]); byWhere != byIf {
						t.Errorf("on %q, --where %q gives %s, but --if %q gives %s", field, pair[0], byWhere, pair[1], byIf)
					}
				}
			}
		}
	}
}

func TestATimeAgainstOtherTextIsBadInput(t *testing.T) {
	for _, c := range [][3]string{
		{"soon", `x<"2026-03-01"`, "is not an ISO 8601 time"}, {"2026-02-30", `x<"2027-03-01"`, "does not exist"},
		{"03/04/2026", `x<"2026-03-01"`, `time(x,"%d/%m/%Y") if the day comes first`}, {"46082", `x<"2026-03-01"`, `time(x,"spreadsheet")`},
		{"20260301", `x<"2026-03-01"`, `time(x,"%Y%m%d")`}, {"2026-03-01", `x>="-15m"`, "now()-15m"}, {"2026-03-01", `x<y`, `"abc" is not`},
	} {
		_, err := evaluate(blockOf("x\ty\n"+c[0]+"\tabc\n"), options("--if", c[1]))
		if err == nil || !strings.Contains(err.Error()+hint.Of(err), c[2]) {
			t.Errorf("%s on %s: got %v; hint: %s", c[1], c[0], err, hint.Of(err))
		}
	}
}

func TestAnUnknownZoneMattersOnlyBesideAKnownOne(t *testing.T) {
	for field, isRefused := range map[string]bool{"2026-03-02": false, "2026-03-02 09:00:00": false, "2026-03-02T09:00:00Z": true} {
		o := options("--where", "x>2026-03-01")
		o.DefaultZone = window.UnknownZone
		if got, err := evaluate(blockOf("x\n"+field+"\n"), o); (err != nil) != isRefused || err == nil && len(got) != 1 {
			t.Errorf("%s: got %v, %v", field, got, err)
		}
	}
}

func TestDaysStayOnTheVectorPath(t *testing.T) {
	for _, args := range [][]string{{"--where", "x<=2026-03-01"}, {"--if", `x<="2026-03-01T09:00+02:00"`}, {"--where", "x=2026-03-01"}} {
		if count := slowRows(t, "x\n2026-03-01\n1998-09-02\n2026-12-31T09:00:00Z\n", args...); count != 0 {
			t.Errorf("%q: %d rows were parsed one by one", args, count)
		}
	}
}

func TestTimesOfOneFormStayOnTheVectorPath(t *testing.T) {
	for _, tail := range []string{"", "Z", "+02:00", ".250Z", ".123456 -0700"} {
		input := "x\ty\n" + strings.ReplaceAll("2026-03-01T09:00:01*\t2026-03-01T09:00:01*\n2026-02-28T23:10:00*\t2026-03-02T00:00:00*\n", "*", tail)
		for _, test := range []string{`x<="2026-03-01T09:30+02:00"`, "x<y", "x==y"} {
			if count := slowRows(t, input, "--if", test); count != 0 {
				t.Errorf("%s on %q: %d rows were parsed one by one", test, input, count)
			}
		}
	}
}

// A batch takes its form from its first row, so a row is parsed alone if it comes after an empty one.
func TestTheFormOfTheFirstTimeChangesNoOutcome(t *testing.T) {
	r := rand.New(rand.NewPCG(13, 14))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	for range 3000 {
		mark, tail := pick("T", " "), pick("", "", "Z", "+02:00", ".5", ".5-11:00", ".123456789Z", " UTC")
		stamp := func() string {
			text := []byte(pick("2026-03-29", "2026-03-29", "2026-03-26", "2026-10-25", "2026-02-29", "2028-02-29", "9999-12-31") + mark +
				pick("00:59:59", "01:00:00", "02:30:00", "03:15:00", "23:59:60", "24:00:00") + tail)
			if r.IntN(3) == 0 {
				text[r.IntN(len(text))] = "0123679:x"[r.IntN(9)]
			}
			return string(text)
		}
		good, row := pick("2026-01-01", "2026-03-26")+mark+"00:00:00"+tail, stamp()+"\t"+stamp()+"\n"
		test := "x" + pick("<", "<=", "==", "!=", ">") + pick("y", quote("2026-03-29T01:00:00Z"), quote("2026-03-29 03:15"), quote("2026-03-26 01:00:00.5"))
		o := options("--if", test, "--tz", pick("UTC", "Europe/Oslo"))
		outcomeAfter := func(first string) string {
			got, err := evaluate(blockOf("x\ty\n"+first+"\t"+first+"\n"+row), o)
			_, kept := got[1]
			return fmt.Sprint(kept, err)
		}
		if got, want := outcomeAfter(good), outcomeAfter(""); got != want {
			t.Fatalf("%s in %s on %q gives %s, but alone %s", test, o.Zone, row, got, want)
		}
	}
}
