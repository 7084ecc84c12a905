package regex

import (
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/memory"
	"mrtools/internal/record"
)

func agree(t *testing.T, expression string, texts ...string) {
	t.Helper()
	_, wantErr := regexp.Compile(expression)
	pattern, err := Compile(expression)
	if (err != nil) != (wantErr != nil) {
		t.Fatalf("%q: error %v, want %v", expression, err, wantErr)
	} else if err != nil {
		return
	}
	if strings.Contains(expression+strings.Join(texts, ""), record.PicturePrefix) {
		return
	}
	m, oracle := pattern.NewMatcher(), regexp.MustCompile("(?s)"+expression)
	for _, text := range texts {
		pictures := record.AppendValue(nil, []byte(text))
		if got, want := record.Value(string(m.Replace(nil, pictures, []byte(`<\0>`), math.MaxInt))), oracle.ReplaceAllString(text, "<$0>"); got != want {
			t.Fatalf("%q on %q: replaced to %q, want %q", expression, pictures, got, want)
		} else if m.Match(pictures) != oracle.MatchString(text) {
			t.Fatalf("%q on %q: Match is wrong", expression, pictures)
		}
		want, followed := oracle.FindStringSubmatchIndex(text), []byte(text + strings.Repeat("ab", 20))[:len(text)]
		if want != nil && !strings.Contains(text, "\n") && m.Skip([]byte(text+"\n")) > 0 {
			t.Fatalf("%q on %q: a match is skipped", expression, text)
		}
		if got := m.Match(followed); got != (want != nil) {
			t.Fatalf("%q on %q: Match is %v", expression, text, got)
		}
		if got, found := m.Groups([]byte(text)); found != (want != nil) || found && !slices.Equal(got, want[2:]) {
			t.Fatalf("%q on %q: groups %v, want %v", expression, text, got, want)
		}
		for with, template := range map[string]string{`<\0|\1\\\x>`: `<${0}|${1}\\x>`, "": ""} {
			if got, want := m.Replace([]byte("="), []byte(text), []byte(with), math.MaxInt), "="+oracle.ReplaceAllString(text, template); string(got) != want {
				t.Fatalf("%q on %q: replaced to %q, want %q", expression, text, got, want)
			}
		}
	}
}

func randomExpression(r *rand.Rand, depth int) string {
	atoms := []string{"a", "b", "ab", "é", "K", " ", ".", `\w`, `\d`, `\pL`, "[^a]", "^", "$", `\b`, `\B`, "", `\x{fffd}`, "(?m:^)", "(?i:k)", "(?-s:.)", `\s`, `a\n`, "[ab]+"}
	if depth == 0 {
		return atoms[r.IntN(len(atoms))]
	}
	x, y := randomExpression(r, depth-1), randomExpression(r, r.IntN(depth))
	forms := []string{x + y, y + x, "(" + x + ")" + y, "(" + x + "|" + y + ")", "(?:" + y + "|" + x + ")"}
	for _, repeat := range []string{"*", "+", "?", "*?", "{1,2}"} {
		forms = append(forms, "("+x+")"+repeat+y)
	}
	return forms[r.IntN(len(forms))]
}

func randomText(r *rand.Rand, length int, pieces ...string) string {
	var text strings.Builder
	for range length {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}

func TestAgreesWithPackageRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		texts := make([]string, 20)
		for i := range texts {
			texts[i] = randomText(r, r.IntN(9), "a", "a", "b", "é", "k", "K", "\u212a", " ", "1", "\n", "\xff", "世")
		}
		agree(t, randomExpression(r, r.IntN(5)), texts...)
	}
}

func TestListsOfWordsAreSieved(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	words := []string{"error", "Warn", "kiss", "time\\sout", "ошибка", "é.é", "fail(ed)?", "no", "[0-9]xx", "панИка"}
	pieces := []string{"ERROR", "erro", "warn", "\u212aiſs", "KISS", "time\nout", "time out", "ОШИБКА", "ÉxÉ", "é\xffé", "failed", "n", "o", "times", "fai", "5XX", " ", "      ", "\xd0", "я"}
	sieved := 0
	const rounds = 300
	for range rounds {
		r.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		expression := []string{"(?i)(", `(?i)\b(`, `(?i)^.*(`, `\w+ (`, "("}[r.IntN(5)] + strings.Join(words[:2+r.IntN(5)], "|") + ")"
		texts := make([]string, 30)
		for i := range texts {
			texts[i] = strings.Repeat("-", r.IntN(70)) + randomText(r, r.IntN(7), pieces...)
		}
		agree(t, expression, texts...)
		pattern, _ := Compile(expression)
		if s := pattern.sieve(); s != nil {
			sieved++
			for _, text := range texts {
				if padded := append([]byte(text+"----"), make([]byte, 40)...)[:len(text)]; s.next(padded) < s.nextPortable(padded) || s.next(padded) > len(text) {
					t.Fatalf("%q on %q: the vectors give %d, and the portable twin %d", expression, text, s.next(padded), s.nextPortable(padded))
				}
			}
		}
	}
	if sieved < rounds*3/4 {
		t.Errorf("only %d of %d patterns have a sieve", sieved, rounds)
	}
}

func TestRunsAgreeWithPackageRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, expression := range []string{`[0-9]+`, `\w+`, `[ -/]+`, `[a-\x7f]+`} {
		pattern, err := Compile(expression)
		if err != nil {
			t.Fatal(err)
		}
		for range 1000 {
			with := strings.Repeat("N", r.IntN(2)*r.IntN(runChunk+1))
			text := randomText(r, r.IntN(80), "0", "9", "/", ":", "a", "_", " ", "\x00", "\x7f", "\xb1", "é", strings.Repeat("7", 1+r.IntN(70)))
			followed := []byte(text + strings.Repeat("1a", memory.Padding))[:len(text)]
			got, want := pattern.NewRuns([]byte(with)).Replace([]byte("="), followed, math.MaxInt), "="+pattern.plain.ReplaceAllString(text, with)
			if string(got) != want {
				t.Fatalf("%q on %q: got %q, want %q", expression, text, got, want)
			}
		}
	}
}

func TestPastTheLimits(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	agree(t, "(a)[ab]{20}(c)", randomText(r, 60000, "a", "b")+"a"+strings.Repeat("b", 20)+"c", "abc")
	agree(t, strings.Repeat("(.)", mostGroups-1), strings.Repeat("x", 40), "x")
	agree(t, strings.Repeat("(.)", mostGroups), strings.Repeat("x", 40), "x")
	agree(t, `\b`+strings.Repeat("(a?)", mostGroups)+`(?m:$|^b)`, "aa aa\nb a\n\nbb")
	long := "ab" + strings.Repeat("a", longestWalk+10) + "b ab"
	if pattern, _ := Compile(`a+b`); string(pattern.NewMatcher().Replace(nil, []byte(long), []byte("-"), math.MaxInt)) != "-- -" {
		t.Error("a match that is longer than a walk is missed")
	}
}

func TestALongTextCostsNothingForEachMatch(t *testing.T) {
	pattern, _ := Compile(`(\w)\s`)
	m, text := pattern.NewMatcher(), []byte(strings.Repeat(strings.Repeat("-", 60)+"ab c", longestWalk/60))
	if count := testing.AllocsPerRun(1, func() { m.Replace(nil, text, []byte(`\1`), math.MaxInt) }); count > 5 {
		t.Errorf("%v allocations", count)
	}
}

func FuzzAgreesWithPackageRegexp(f *testing.F) {
	f.Add(`^(\S+) .*"(GET|POST) ([^ ?]*)`, `1.2.3.4 - "GET /a?b"`)
	f.Add(`(?i)(a|ab)(c|bcd)?\b`, "xABcd é")
	f.Fuzz(func(t *testing.T, expression, text string) { agree(t, expression, text, text+text) })
}
