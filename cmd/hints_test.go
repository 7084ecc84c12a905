package cmd

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

// A hint is a promise. Each of these commands is refused, and gives the right answer once it has been changed as
// its hint says. The hint's own words are used: in then, HINT stands for what the group of the pattern has matched.
// In files and answers, ~ is a TAB and / ends a line.
var hints = []struct{ in, other, command, pattern, then, want string }{
	{in: "k~v/a~NA/a~2/", command: "mrreduce -H -a count,sum:v in", pattern: `give (--null \S+)$`, want: "count~v_sum/2~2/"},
	{in: "NA/2/", command: "mrreduce -a count,sum:1 in", pattern: `give (--null \S+)$`, want: "2~2/"},
	{in: `v/\N/1/`, command: "mrsort -H -k v:nr in", pattern: `give (--null \S+)$`, want: `v/1/\N/`},
	{in: "v/1/unknown/", command: "mrmap -H --where 'v>0' in", pattern: `give (--null \S+)$`, want: "v/1/"},
	{in: "v/1/2/", command: "mrreduce -a sum:1 in", pattern: `use (-H)`, want: "v_sum/3/"},
	{in: "k~v/a~1/b/", command: "mrreduce -H -a count,sum:v in", pattern: `with (--pad)`, want: "count~v_sum/2~1/"},
	{in: "k~v/b/a~1/", command: "mrsort -H -k k in", pattern: `with (--pad)`, want: "k~v/a~1/b~/"},
	{in: "k,v/a,1/b/", other: "k,w/b,2/", command: "mrjoin --csv in other", pattern: `with (--pad)`, want: "k,v,w/b,,2/"},
	{in: "k~v/a~1/# a note/a~2/", command: "mrreduce -H -a sum:v in", pattern: `with (--comment \S+)`, want: "v_sum/3/"},
	{in: "##a/##b/#id~pos/x~5/", command: "mrreduce -H -k1 in", pattern: `with (--skip \d+)`, want: "#id~count/x~1/"},
	{in: "Sales~2026/by~city/city~day~n/Oslo~Mon~5/", command: "mrreduce -H -k1 in", pattern: `with (--skip \d+)`, want: "city~count/Oslo~1/"},
	{in: "Sales/k~v/a~1/", command: "mrsort -H in", pattern: `with (--skip \d+)`, want: "k~v/a~1/"},
	{in: "x~y/r1~10~100/r2~20~200/", command: "mrreduce -H -a sum:y in", pattern: `with (sed .*)`, then: "HINT in | mrreduce -H -a sum:y", want: "y_sum/300/"},
	{in: "x,y/r1,10,100/", command: "mrmap --csv -f y in", pattern: `with (sed .*)`, then: "HINT in | mrmap --csv -f y", want: "y/100/"},
	{in: "pid cmd/7 ls -l/", command: "mrmap -w -H -f pid in", pattern: `give (--skip \d+) in place of -H`, then: "mrmap -w HINT -f 1 in", want: "7/"},
	{in: `id,a/2,"x/y"/1,"p/q"/`, command: "mrsort -H -t, -k id in", pattern: `with (--csv);`, want: `id,a/1,"p/q"/2,"x/y"/`},
	{in: `id,a/2,"x/y"/1,"p/q"/`, command: "mrsort -H in", pattern: `with (--csv);`, want: `id,a/1,"p/q"/2,"x/y"/`},
	{in: `id~a/2~"x/y"/`, command: "mrreduce -H -k id in", pattern: `with (--csv \S+);`, want: "id~count/2~1/"},
	{in: `id,a/2,"x/y"/1,b/`, command: "mrsplit -H -t, -l 1 -d d in", pattern: `with (--csv);`, then: "mrsplit -H -t, -l 1 -d d in HINT; cat d/*0", want: `id,a/2,"x/y"/`},
	{in: `"7",a/7,b/`, command: "mrreduce -t, -k1 in", pattern: `with (--from csv --to csv);`, want: "7,2/"},
	{in: `k;v/"7";a/7;b/`, command: "mrmap -H -t';' --where k=7 in", pattern: `with (--csv -t';');`, want: "k;v/7;a/7;b/"},
	{in: `"7",a/`, other: "7,b/", command: "mrjoin -t, in other", pattern: `with (--from csv --to csv);`, want: "7,a,b/"},
	{in: `5" disk,1/"a,2/`, command: "mrreduce -t, -k1 in", pattern: `give (--raw)`, want: `"a,1/5" disk,1/`},
	{in: "k,v/7,a/", other: "k,w/7,b/", command: "mrjoin -H in other", pattern: `use (--csv);`, want: "k,v,w/7,a,b/"},
	{in: "7;a/", other: "7;b/", command: "mrjoin in other", pattern: `use (--from csv -t';');`, want: "7~a~b/"},
	{in: "a, b/", other: "a, b/", command: "mrjoin in other", pattern: `whole lines, (.*)`, want: "a, b/"},
	{in: `"k"~"v"/"a"~1/`, command: "mrreduce -H -k k in", pattern: `with (.*)`, want: "k~count/a~1/"},
	{in: "k~01~02~03/a~1~2~3/", command: "mrreduce -H -a sum:01-02 in", pattern: `positions: (.*)`, then: "mrreduce -H -a sum:HINT in", want: "01_sum~02_sum/1~2/"},
	{in: "k~09~10~x/a~1~2~3/", command: "mrmap -H -f 09-10 in", pattern: `positions: (.*)`, then: "mrmap -H -f HINT in", want: "09~10/1~2/"},
	{in: "k~01~02/a~1~2/", command: "mrmap -H --set x=3 -f 02- in", pattern: `positions: (.*)`, then: "mrmap -H --set x=3 -f HINT in", want: "02~x/2~3/"},
	{in: "k~2025~2026/a~1~2/", command: "mrmap -H --drop 2025-2026 in", pattern: `positions: (.*)`, then: "mrmap -H --drop HINT in", want: "k/a/"},
	{in: "a~a/1~2/", command: "mrmap -H --set a=9 in", pattern: `by its (number)`, then: "mrmap -H --set 2=9 in", want: "a~a/1~9/"},
	{in: "v/1/#DIV|0!/", command: "mrreduce -H -a count,sum:v in", pattern: `give (--null \S+)$`, want: "count~v_sum/2~1/"},
	{in: "year~v/2025~1/2026~2/Total~3/", command: "mrsort -H -k year:nr in", pattern: `with (--skip-bad)$`, want: "year~v/2026~2/2025~1/"},
	{in: "k~v/name~kg/a~1/", command: "mrreduce -H -a count,sum:v in", pattern: `units, (--skip-bad)$`, want: "count~v_sum/1~1/"},
	{in: `k~v/"a~b"~1/c~2/`, command: "mrreduce -H -a sum:v in", pattern: `with (--csv \S+);`, want: "v_sum/3/"},
	{in: `k~v/c~2/"a~b"~1/`, command: "mrreduce -H -a sum:v in", pattern: `with (--csv \S+);`, want: "v_sum/3/"},
	{in: `"x"~"y"/"r1"~10~100/`, command: "mrreduce -H -a sum:2 in", pattern: `with (sed .*)`, then: "HINT in | mrmap -H -f 3", want: `"y"/100/`},
	{in: "k;v/7;a/", other: "k,w/7,b/", command: "mrjoin --csv in other", pattern: `names: (.*)`, then: "mrjoin --csv HINT", want: "k,v,w/7,a,b/"},
	{in: "k;v/7;a/", other: "k,w/7,b/", command: "mrjoin --csv -t';' in other", pattern: `names: (.*)`, then: "mrjoin --csv HINT", want: "k,v,w/7,a,b/"},
	{in: "k;v/7;a/", other: "k,w/7,b/", command: "mrjoin -H in other", pattern: `names: (.*)`, then: "mrjoin -H HINT", want: "k~v~w/7~a~b/"},
	{in: "k~v/7~a/", other: "k;w/7;b/", command: "mrjoin -H in other", pattern: `names: (.*)`, then: "mrjoin -H HINT", want: "k~v~w/7~a~b/"},
	{in: "k~v/7~a/", other: "k,w/7,b/", command: "mrjoin --csv -k k in other", pattern: `names: (.*)`, then: "mrjoin --csv -k k HINT", want: "k,v,w/7,a,b/"},
	{in: "k,v/7,a/", command: "mrmap -H -t';' -f v in", pattern: `leave out -t, and use (.*)`, then: "mrmap -H HINT -f v in", want: "v/a/"},
	{in: "k,v/7,a/", command: "mrmap --csv -d d -n 1 -k k in", pattern: `to (mrsplit --csv),`, then: "mrmap --csv in | HINT -d d -n 1 -k k; cat d/part*", want: "k,v/7,a/"},
	{in: "v/1/2/", command: "mrmap -H --set x=v*2 --where 'x>2' in", pattern: `write (.*)`, then: "mrmap -H --set x=v*2 HINT in", want: "v~x/2~4/"},
	{in: "k~v/a~1/", command: "mrreduce --names x,y -a sum:y in", pattern: `with (--skip \d+)$`, want: "1/"},
	{in: "a,1/b,2/", command: "mrreduce --names x,y -a sum:y in", pattern: `use (.*)`, want: "3/"},
	{in: "k;v/v;1/", command: "mrreduce -H -a sum:v in", pattern: `use (.*)`, want: "v_sum/1/"},
	{in: `{"k":1}/`, command: "mrreduce -k k in", pattern: `with (--from json)`, want: "1~1/"},
	{in: "p/1,234/12,500/", command: "mrreduce -H -a sum:p in", pattern: `thousands, pass the input through (.*?);`, then: "HINT in | mrreduce -H -a sum:p", want: "p_sum/13734/"},
	{in: "p/1,234/12,500/", command: "mrreduce -H -a sum:p in", pattern: `decimal comma, pass the input through (.*?);`, then: "HINT in | mrreduce -H -a sum:p", want: "p_sum/13.734/"},
	{in: `k,unit price/a,"1,234.50"/`, command: "mrreduce --csv -a s=sum:2 in", pattern: `through (.*)`, then: "HINT in | mrreduce --csv -a s=sum:2", want: "s/1234.5/"},
	{in: "name/M\xfcller/", command: "mrmap --from csv -H --to json in", pattern: `as in (.*)`, want: `{"name":"Müller"}/`},
	{in: "name/M\xfcller/", command: "mrsort --csv --to json in", pattern: `as in (.*)`, want: `{"name":"Müller"}/`},
	{in: "k\x00/\x001\x00/\x00", command: "mrreduce -H -k k in", pattern: `give (--encoding \S+)`, want: "k~count/1~1/"},
	{in: "k~v/a~1/", other: "v~k/2~a/", command: "mrreduce -H -k1 in other", pattern: `by their (names)`, then: "mrreduce -H -k k in other", want: "k~count/a~2/"},
	{in: "k~v/b~1/", other: "w~k/2~a/", command: "mrsort -H in other", pattern: `give (--union)`, want: "k~v~w/a~~2/b~1~/"},
	{
		in: `::1 - - [01|Mar|2026:09:00:05 +0000] "GET |a HTTP|1.1" 200 5 "-" "curl" 0.25/`, command: "mrmap --from clf -f status,request_time in",
		pattern: `--from clf: (.*)`, then: "mrmap HINT -f status,request_time in", want: "200~0.25/",
	},
	{in: "1~2026-03-01/", other: "1~5/", command: "mrjoin -k1 --asof 2 in other", pattern: `in (:t)$`, then: "mrjoin -k1 --asof 2HINT in other", want: "1~2026-03-01~5/"},
}

// runOn runs a command on the files in and other, which are spelled as in hints.
func runOn(t *testing.T, in, other, command string) clitest.Result {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"in": in, "other": other} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(spell(content)), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	cmd := clitest.Command(t, "bash", "-e", "-o", "pipefail", "-c", command)
	cmd.Dir = dir
	return clitest.Run(t, cmd, "")
}

var spell = strings.NewReplacer("~", "\t", "/", "\n", "|", "/").Replace

func TestMessagesDoNotMislead(t *testing.T) {
	for _, c := range []struct{ in, command, wrong string }{
		{"k~v/a~1/b~2/", "mrreduce -H -a sum:k in", "hint"},
		{"k~v//a~5ms/b~7ms/", "mrsort -H -k v:n in", "hint"},
		{"k,v/# note/a,$5/", "mrmap --csv --comment '#' --where 'v>1' in", "hint"},
		{"a~1/b~2/", "mrreduce -k5 in", "--skip-bad"},
		{"a/b/", "mrmap --from json in", "--skip-bad"},
		{"a/b/", "mrmap --from logfmt in", "--skip-bad"},
		{"a/b/", "mrmap --from clf in", "--skip-bad"},
		{"a/b/", "mrmap --set 'x=upper($1)+1' in", "--skip-bad"},
		{`::1 - - [01|Mar|2026:09:00:05 +0000] "GET |a HTTP|1.1" 200 5 "-" "curl"/`, "mrmap --from clf -f stauts in", "--log-format"},
		{"k,v/b,1/a,2/", "mrreduce --csv --sorted -k k,v in", `\t`},
		{"v/1/Total/", "mrreduce -H -a sum:v in", "--null"},
		{"k,v/Smith, J,1/c,2/", "mrreduce --csv -a sum:v in", " R "},
		{"k,v/b,1/a,2/", "mrsort --csv -c in", "\t"},
		{"k,v/b,1/a,2/", "mrjoin --csv --sorted -k k,v in in", `\t`},
		{"k,v/b,1/a,2/", "mrjoin --csv --sorted -k k in in", "mrsort -H"},
		{"k,v/b,1/", "mrmap --csv -d d -n 1 -k k in", "--to"},
	} {
		if result := runOn(t, c.in, "", c.command); result.Status == 0 || strings.Contains(result.Stderr, c.wrong) {
			t.Errorf("%s: got %+v, want a refusal without %q", c.command, result, c.wrong)
		}
	}
}

func TestHintsGiveTheRightAnswer(t *testing.T) {
	for _, c := range hints {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			run := func(command string) clitest.Result { return runOn(t, c.in, c.other, command) }
			refusal := run(c.command)
			advice := regexp.MustCompile(`(?m)^hint: .*?` + c.pattern).FindStringSubmatch(refusal.Stderr)
			if refusal.Status != 2 || advice == nil {
				t.Fatalf("got %+v, want a hint that matches %s", refusal, c.pattern)
			}
			followed := c.command + " " + advice[1]
			if c.then != "" {
				followed = strings.Replace(c.then, "HINT", advice[1], 1)
			}
			if result := run(followed); result.Status != 0 || result.Stdout != spell(c.want) {
				t.Errorf("after %s%s gives %+v, want %q", refusal.Stderr, followed, result, spell(c.want))
			}
		})
	}
}
