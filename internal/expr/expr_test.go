package expr

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	_ "time/tzdata"

	"mrtools/internal/expr/spec"
	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// options reads pairs such as "--set", "x=1".
func options(args ...string) (o spec.Options) {
	for pair := range slices.Chunk(args, 2) {
		switch pair[0] {
		case "--where":
			o.Where = append(o.Where, pair[1])
		case "--check":
			o.Steps = append(o.Steps, spec.Step{IsCheck: true, Text: pair[1]})
		case "--var":
			o.Vars = append(o.Vars, pair[1])
		case "--tz":
			o.Zone = pair[1]
		default:
			o.Steps = append(o.Steps, spec.Step{IsFilter: pair[0] == "--if", Text: pair[1]})
		}
	}
	return o
}

// blockOf returns the lines after the first, which is their header.
func blockOf(text string) *record.Block {
	header, lines, _ := strings.Cut(text, "\n")
	origin := &record.Origin{Name: "in", Format: record.TSV}
	origin.Declare(schema.Stored, schema.Untyped(strings.Split(header, "\t")...))
	return &record.Block{Origin: origin, Data: slices.Grow([]byte(lines), memory.Padding), FirstLine: 2}
}

// evaluate returns the field x of the rows that are kept, by row.
func evaluate(block *record.Block, o spec.Options) (texts map[int]string, err error) {
	if err := Check(o); err != nil {
		return nil, err
	}
	p, err := Compile(o, block.Origin)
	if err != nil {
		return nil, err
	}
	column, err := p.ParseColumn("x")
	if err != nil {
		return nil, err
	}
	handle, texts := p.Texts(column), map[int]string{}
	err = run(p, block, func(e *Evaluator, i, row int) { texts[row] = string(e.Texts(handle).At(i)) })
	return texts, err
}

func run(p *Program, block *record.Block, use func(e *Evaluator, i, row int)) error {
	var table record.Table
	table.Scan(block, p.Need())
	rows, err := table.AppendAccepted(nil)
	for e := p.NewEvaluator(); len(rows) > 0 && err == nil; {
		var kept []uint32
		kept, rows, err = e.Run(&table, rows)
		for i, row := range kept {
			use(e, i, int(row))
		}
	}
	return block.Settle(err)
}

const sample = "a\tb\tnone\ts\treq.url\tPrice (EUR, net)\tt\tin\n" +
	"7\t2.50\t\t Ünï çode \t/a/12/b?q=x+y%2Fz%zz%\t3\t2026-03-01T09:00:00.25+02:00\ttrue\n"

func TestValues(t *testing.T) {
	for expression, want := range map[string]string{
		`0.1+0.2`: "0.3", `1+2*3-4`: "3", `-a*-b`: "17.5", `2-3-4`: "-5", `1e3+.5`: "1000.5", `1e-2-1`: "-0.99", `b`: "2.50", `+b`: "2.5",
		`1/3`: "0.333333333333333", `200/3`: "66.6666666666667", `a/8`: "0.875", `1e20/3`: "33333333333333333333", `-7%3`: "-1", `a%b`: "2",
		`9223372036854775807+a`: "9223372036854775814", `$1*${Price (EUR, net)}`: "21", `none+1`: "", `$a`: "7",

		`ceil(10/60*6)`: "1", `round(50/60*20.01,2)`: "16.68", `floor(10/a*a)`: "10", `1/a*a==1`: "1", `a/-3<-2.333333333333333333`: "1", `1/3+1/a`: "0.476190476190476",
		`1772355600+a/1e6`: "1772355600.000007", `1772355600123456789/1e9`: "1772355600.12346", `none/0>1`: "0", `floor(if(a>1,a/3,b)*3)`: "7",
		`ceil(log(8)/log(2))`: "3", `log2(1024)`: "10", `log10(0.001)`: "-3", `log2(a)`: "2.8073549220576", `floor(pow(1000,1/3))`: "10",
		`90s+15m+2h+7d`: "612990", `1h30m`: "5400", `500ms`: "0.5", `now()>1.7e9`: "1", `t<now()-1s or t>=now()-1s`: "1",

		`t=="2026-03-01T07:00:00.25Z"`: "1", `t in ("x","2026-03-01 07:00:00.25")`: "1", `s=="2026-03-01"`: "0", `t>"2026"`: "1", `time(t)>"2026-03-01"`: "1",
		`t>"01/Mar/2026:08:00:00 +0000"`: "0", `none<"2026-03-01"`: "0", `max(t,"2026-03-01T08:00Z")`: "2026-03-01T08:00Z",
		`min(t,concat("2026-03-0",a))`: "2026-03-01T09:00:00.25+02:00", `max(t,none)`: "", `min(a,b)`: "2.5", `min(a,b)==b`: "1",
		`none not in (1,2)`: "0", `none not in (a,2)`: "0", `not none in (1,2)`: "1", `none not in ("a")`: "1",

		`len("a␛␊␊")`: "3", `substr("a␛␊␊",2,1)`: "␛␊", `trim("a␛␊␊")`: "a␛␊", `trim("␊")`: "", `gsub("␛␊␊","","-")`: "-␛␊-␊-",
		`trim("␊ ok␍␊")`: "ok", `split("a␉b␉c","\t",2)`: "b", `gsub("a␉ b␊c","\s+"," ")`: "a b c", `extract("ok␊x","^\S+")`: "ok", `"a␊"=="a\n"`: "1",
		`replace("a␍␊b","\r\n","-")`: "a-b", `"a␉"<"a "`: "1", `"a␊b"~"a.b"`: "1", `"a␊b"~"(?m)^b"`: "1", `concat(a,"\n") in ("7␊","8")`: "1",

		`none<1`: "0", `none!=1`: "0", `not none>1`: "1", `none==""`: "1", `none*2==""`: "1", `b==2.5`: "1", `b=="2.5"`: "0", `a<"10"`: "0",
		`a>b`: "1", `a>none`: "0", `s<req.url`: "1", `text(a)<text(10)`: "0", `a in (1,7)`: "1", `a not in ("7","8")`: "0", `s in (t,s)`: "1",
		`req.url~"\d+"`: "1", `req.url!~"^/a"`: "0", `1 or 1/0`: "1", `0 && s+1`: "0", `!0 AND in`: "1", `(a>1)+(b>1)`: "2",
		`t<"2026-03-01T08:00:00Z"`: "1", `text(t)<"2026-03-01T08:00:00Z"`: "0",

		`if(a>1,b,1/0)`: "2.50", `if(none,1,round(a,1))`: "7.0", `coalesce(none,"",b,1/0)`: "2.50", `coalesce(none*2,0)+1`: "1",
		`abs(-b)`: "2.5", `floor(-b)`: "-3", `ceil(b)`: "3", `min(a,b,3)`: "2.5", `max(a,none)`: "", `round(b)`: "3", `round(-b,0)`: "-3",
		`round(a,2)`: "7.00", `round(-0.001,2)`: "0.00", `round(1250,-2)`: "1300", `round(b,a)`: "2.5000000", `round(none,2)`: "",
		`sqrt(2)`: "1.4142135623731", `exp(1)`: "2.71828182845905", `log(a)`: "1.94591014905531", `pow(2,10)`: "1024", `pow(-2,-3)`: "-0.125",

		`concat(a,"-",b*2)`: "7-5", `len(s)`: "10", `lower(s)`: " ünï çode ", `upper(trim(s))`: "ÜNÏ ÇODE", `substr(s,2,3)`: "Ünï",
		`substr(t,-6)`: "+02:00", `substr(a,5,1)`: "", `split(req.url,"/",3)`: "12", `split(t,":",-1)`: "00", `split(a,",",2)`: "",
		`replace(t,"0","")`: "226-3-1T9::.25+2:", `urldecode(req.url)`: "/a/12/b?q=x y/z%zz%", `urldecode("a%0Ab")`: "a␊b",
		`"\"\\\t\d"`: `"\␉\d`, `split($0,"\t",2)`: "2.50", `gsub(req.url,"\d+","N")`: "/a/N/b?q=x+y%NFz%zz%",
		`gsub(t,"^(\d+)-(\d+).*","\2/\1")`: "03/2026", `extract(req.url,"q=(\w)")`: "x", `extract(t,"T\d+")`: "T09", `extract(a,"z")`: "",

		`time(t)`: "1772348400.25", `time("01/02/1970","%m/%d/%Y")`: "86400", `time(none)`: "", `strftime(time(t),"%F %T")`: "2026-03-01 07:00:00",
		`strftime(-0.5,"%F %T")`: "1969-12-31 23:59:59", `hash("")`: "17241709254077376921", `hash(none)%1000`: "921",
		`ip("1.2.3.4")`: "16909060", `ip("::ffff:1.2.3.4")`: "16909060", `ip("2001:db8::1")`: "42540766411282592856903984951653826561",
		`cidr("10.1.2.3","10.0.0.0/8")`: "1", `cidr("::1","10.0.0.0/8","fc00::/7")`: "0", `cidr(none,"::/0")`: "0", `concat(file(),":",line())`: "in:2",
	} {
		if got, err := evaluate(blockOf(sample), options("--set", "x="+expression)); err != nil || got[0] != want {
			t.Errorf("%s is %q, %v; want %q", expression, got[0], err, want)
		}
	}
}

func TestOptionsTogether(t *testing.T) {
	for want, args := range map[string][]string{
		`1 or "`:     {"--var", `v=1 or "`, "--set", "x=v"},
		"1":          {"--var", "v=10", "--set", "x=a<v"},
		"16":         {"--set", "a=a+1", "--set", "2=$1*2", "--set", "x=b"},
		"15":         {"--set", "y=a*2", "--set", "x=$9+1"},
		"11":         {"--set", "y=1.25*2", "--set", "x=concat(y==b,y==\"2.5\")"},
		"08:00 3600": {"--tz", "Europe/Oslo", "--set", `x=concat(strftime(time(t),"%H:%M "),time("1970-01-01T02:00"))`},
	} {
		if got, err := evaluate(blockOf(sample), options(args...)); err != nil || got[0] != want {
			t.Errorf("%q gives %q, %v; want %q", args, got[0], err, want)
		}
	}
}

func TestNulls(t *testing.T) {
	for expression, want := range map[string]string{
		`a+1`: "[  3]", `a`: "[NA -9 2]", `coalesce(a,0)`: "[0 0 2]", `coalesce(a,b)`: "[5 5 2]", `coalesce(a,b)*2`: "[10 10 4]",
		`a<b`: "[0 0 1]", `time(coalesce(a,b))`: "[5 5 2]", `if(a,1,0)`: "[0 0 1]",
		`a==""`: "[1 1 0]", `a!="NA"`: "[0 0 1]", `text(a)=="NA"`: "[1 0 0]", `a~"."`: "[0 0 1]", `a not in (1,3)`: "[0 0 1]", `a in ("","1")`: "[1 1 0]",
	} {
		block := blockOf("a\tb\nNA\t5\n-9\t5\n2\t5\n")
		block.Origin.Nulls = record.Nulls{Texts: []string{"NA", "-9"}, HasNumber: true}
		got, err := evaluate(block, options("--set", "x="+expression))
		if all := fmt.Sprint([]string{got[0], got[1], got[2]}); err != nil || all != want {
			t.Errorf("%s is %s, %v; want %s", expression, all, err, want)
		}
	}
}

// The ^ in each expression stands where the mark must.
func TestMistakes(t *testing.T) {
	for marked, want := range map[string]string{
		`a^=1`: "use ==", `a==^'x'`: "double quotes", `a+^`: "want a value", `(a^`: "or )", `a ^b`: "want an operator", `^"abc`: "never closed",
		`1<a^<3`: "chained", `^foo(a)`: "no function foo", `^round(a,1,2)`: "1 or 2 arguments", `a ^in ()`: "empty", `a+^"x"`: "concat",
		`s~^"("`: "missing closing", `s~^t`: "cannot depend", `gsub(s,"a",^"\1")`: "no group 1", `substr(s,^0,1)`: "the first is 1",
		`round(a,^0.5)`: "whole number", `split(s,^"",1)`: "substr", `time(t,^"%Q")`: "%Q", `time(^"junk")`: "is not", `cidr(s,^"10/8")`: "network",
		`s==^EU`: `write "EU"`, `t>^2026-03-01`: "subtraction", `a+1>^"2026-03-01"`: `time("2026-03-01")`, `^3>100`: "$3", `a>^5k`: "not a number",
		`a>1^,000`: "no commas", `^Price>1`: "${Price (EUR, net)}", `"世界"^+`: "", `^"a"`: "without quotes", `^1e999`: "400 digits", `^$`: "no field",
	} {
		before, after, _ := strings.Cut(marked, "^")
		if want == "" {
			before, after = before+after, ""
		}
		_, err := evaluate(blockOf(sample), options("--if", before+after))
		mark := fmt.Sprintf("\n  %s\n  %*s^", before+after, len(strings.ReplaceAll(before, "世界", "wide")), "")
		if err == nil || !strings.HasSuffix(err.Error(), mark) || !strings.Contains(err.Error()+hint.Of(err), want) {
			t.Errorf("%s: got %v; hint: %s\nwant %q", marked, err, hint.Of(err), want)
		}
	}
}

func TestFaultsNameTheFirstBadRecord(t *testing.T) {
	const input = "a\tb\n1\t1\n2\t0\nx\t1\n4\t2\n"
	o := options("--set", "y=a+1", "--set", "x=y/b")
	if got, err := evaluate(blockOf(input), o); len(got) != 1 || fmt.Sprint(err) != "in:3: y/b divides by zero" {
		t.Errorf("got %v, %v", got, err)
	}
	block := blockOf(input)
	block.Origin.Skips = new(record.Skips)
	if got, err := evaluate(block, o); fmt.Sprint(got, err, block.Origin.Skips.Count) != "map[0:2 3:2.5] <nil> 2" {
		t.Errorf("got %v, %v, and %v", got, err, block.Origin.Skips)
	}
}

func TestLimits(t *testing.T) {
	repeated := func(first, next string, count int) spec.Options {
		return options(append([]string{"--set", first}, slices.Repeat([]string{"--set", next}, count)...)...)
	}
	nested := func(open, inner, shut string, depth int) spec.Options {
		return options("--set", "x="+strings.Repeat(open, depth)+inner+strings.Repeat(shut, depth))
	}
	for _, test := range []struct {
		options spec.Options
		refusal string
	}{
		{nested("(", "a", ")", maxDepth-1), ""},
		{nested("(", "a", ")", 1e6), "nested more than 250"},
		{nested("-", "a", "", 1e6), "nested more than 250"},
		{nested("not ", "a", "", 1e6), "nested more than 250"},
		{nested("abs(", "a", ")", 1e5), "nested more than 250"},
		{nested("", "a", "+a", 2000), ""},
		{nested("", "a", "+a", 50000), "more than 10000 operations"},
		{nested("if(a>1,", "b", `,"x") in (b,1)`, 100), "more than 10000 operations"},
		{repeated("x=a", "x=if(line()>a,x,if(b>1,x,s))", 200), ""},
		{repeated("x=a", "x=x*x", 8), ""},
		{repeated("x=a", "x=x*x", 60), "in:2: x*x has more than 400 digits"},
		{repeated("x=1/a", "x=x*x", 60), "in:2: x*x has more than 400 digits"},
		{options("--set", "x=pow(a,1e300)"), "more than 400 digits"},
		{options("--set", "x=exp(-1000)"), "more than 400 digits"},
		{repeated("x=a", "x=concat(x,x)", 22), ""},
		{repeated("x=a", "x=concat(x,x)", 60), "in:2: the expressions make more text"},
		{repeated(`x="777"`, "x=replace(x,a,x)", 60), "more text"},
		{repeated("x=s", `x=gsub(x,"",x)`, 60), "more text"},
	} {
		_, err := evaluate(blockOf(sample), test.options)
		if (err == nil) != (test.refusal == "") || !strings.Contains(fmt.Sprint(err), test.refusal) {
			t.Errorf("%.60s: got %.200v, want %q", test.options.Steps[len(test.options.Steps)-1].Text, err, test.refusal)
		}
	}
}

func TestBatchesShrinkForLongTexts(t *testing.T) {
	args := append([]string{"--set", "y=a"}, slices.Repeat([]string{"--set", "y=concat(y,y)"}, 14)...)
	got, err := evaluate(blockOf("a\n"+strings.Repeat("abc\nd\n", 600)), options(append(args, "--set", "x=len(y)")...))
	if err != nil || len(got) != 1200 || got[1198] != "49152" || got[1199] != "16384" {
		t.Errorf("got %d rows that end in %s and %s, %v", len(got), got[1198], got[1199], err)
	}
}

func TestNothingIsAllocatedForARecord(t *testing.T) {
	_, line, _ := strings.Cut(sample, "\n")
	block := blockOf(sample + strings.Repeat(line, BatchRows-1))
	p, err := Compile(options("--where", "t>2026-03-01", "--if", `a in (1,7) and (s~"x" or b<a) and hash(s)%10<10`, "--set", "y=round(a/3*100,2)+sqrt(b)+log(a)",
		"--set", `x=concat(y,upper(s),gsub(req.url,"/\d","N"),strftime(time(t),"%F"),coalesce(none,0),ip(concat("1.2.3.",a)))`), block.Origin)
	if err != nil {
		t.Fatal(err)
	}
	p.Texts(FirstAdded + 1)
	var table record.Table
	table.Scan(block, p.Need())
	rows, _ := table.AppendAccepted(nil)
	e := p.NewEvaluator()
	if count := testing.AllocsPerRun(3, func() {
		if kept, _, err := e.Run(&table, rows); err != nil || len(kept) != BatchRows {
			t.Fatal(len(kept), err)
		}
	}); count > 0 {
		t.Errorf("%v allocations for a batch", count)
	}
}

func FuzzExpressions(f *testing.F) {
	for _, seed := range []string{
		`round(a*b,2)`, `if(s~"\d" or not a in (1,"x"),${Price (EUR, net)},$0)`, `a=1 or (b>2026-03-01 && s!="x")`, `t>=2026-03-01T09:00+02:00`,
		`strftime(time(t,"%F")-1e9,"%c")`, `substr(gsub(s,"(.)","\1\1"),-2,a)`, `pow(-b,exp(1))%coalesce(none,hash(s))`, `s="`, `s='a' or`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, args := range [][]string{{"--set", "x=" + text}, {"--if", text, "--set", "x=1"}, {"--where", text, "--set", "x=1"}, {"--set", text, "--set", "x=1"}} {
			got, _ := evaluate(blockOf(sample), options(args...))
			if strings.ContainsAny(got[0], "\t\n") {
				t.Errorf("%q gives %q, which breaks its line", args, got[0])
			}
		}
	})
}

// Each of these saves a fifth or more of a whole job's time.
func TestFastPathsAreTaken(t *testing.T) {
	for quick, slow := range map[string]string{
		`s in ("EU","US")`: `s in ("EU","longer than a prefix")`, `gsub(s,"[0-9]+","N")!=""`: `gsub(s,"[0-9]*","N")!=""`, `hash(s)%100<100`: `hash(s)%len(s)<5`,
	} {
		if count := slowRows(t, "s\nEU\nx12\n", "--if", quick); count != 0 || slowRows(t, "s\nEU\nx12\n", "--if", slow) == 0 {
			t.Errorf("%s leaves its fast path for %d rows, or %s never does", quick, count, slow)
		}
	}
}
