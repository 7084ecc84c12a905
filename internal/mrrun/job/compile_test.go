package job

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/caller"
	"mrtools/internal/record"
)

// parse reads options such as "map=cat;header", by their long names.
func parse(text string) Options {
	o := Options{Inputs: []string{"in"}}
	o.Input.Format = record.TSV
	texts := map[string]*string{
		"map": &o.Map, "reduce": &o.Reduce, "combine": &o.Combine, "each": &o.Each, "aggregate": &o.Aggregates, "key": &o.Key,
		"output": &o.Output, "hosts": &o.Where.Launcher, "from": &o.Input.From, "to": &o.Input.To,
	}
	for option := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(option, "=")
		o.Given, o.Input.Header = append(o.Given, Given{Name: Option(name), Arg: "--" + option}), o.Input.Header || name == "header"
		if target := texts[name]; target != nil {
			*target = value
		} else if name == "with" {
			o.With = []string{value}
		}
	}
	return o
}

// describe answers as the tools do, for the few arguments that the table uses.
func describe(args []string, _ string) (*caller.Description, error) {
	if len(args) == 0 {
		return nil, nil
	}
	d := &caller.Description{Stdin: !slices.Contains(args, "file"), PerRecord: args[0] != "mrreduce", WritesHeader: slices.Contains(args, "-H")}
	d.Input.Header = d.WritesHeader
	return d, nil
}

func outline(j *Job) string {
	var rows []string
	for kind, stages := range j.Spec.Stages {
		if stages != nil {
			rows = append(rows, fmt.Sprintf("%v: %s", Kind(kind), strings.Trim(fmt.Sprintf("%q", stages), `["]`)))
		}
	}
	cut := j.Spec.Cuts[Map]
	for i, holds := range []bool{j.Whole, j.WritesParts, j.Spec.Shuffles(), !j.Whole && cut.Packs, cut.Grows && cut.Block > 0, cut.Block == 0 && j.Each == ""} {
		if holds {
			rows = append(rows, []string{"whole", "parts", fmt.Sprint(j.Spec.Parts), "packs", "grows", "uncut"}[i])
		}
	}
	return strings.NewReplacer(`" "`, " | ", "pass the stored bytes", "pass", "gather map output, and ", "", "run ", "", ` --field-separator='\\t'`, "",
		"mrreduce -k 1 -a count", "COUNT").Replace(strings.Join(rows, "; "))
}

func TestCompile(t *testing.T) {
	for options, want := range map[string]string{
		"map=cat":                          "map: read | cat | write; grows",
		"map=cat;no-split;output=o":        "map: read | cat | write; parts; uncut",
		"map=cat;to=table":                 "map: read | cat | write; final: gather | write table; grows",
		"map=cat;from=csv;to=csv;output=o": "map: read csv | cat | write csv; parts; grows",

		"map=mrmap -f2":              "map: mrmap -f2; whole",
		"map=mrjoin - small":         "map: mrjoin - small; whole",
		"map=mrmap -f2;hosts=h":      "map: pass | mrmap -f2 | write",
		"map=mrmap -f2 | cat":        "map: pass | mrmap -f2 | cat | write; grows",
		"map=mrmap file":             "map: read | mrmap file | write; grows",
		"map=mrmap -f2;header":       "map: read | mrmap -f2 | write; grows",
		"map=mrmap -H;hosts=h":       "map: pass | mrmap -H | drop the header | write",
		"map=mrmap -H | cat;hosts=h": "map: pass | mrmap -H | cat | write; uncut",

		"aggregate=count;top=3":             "map: COUNT --top=3 -- in; whole",
		"aggregate=count;map=mrmap --words": "map: mrmap --words | COUNT; whole",
		"aggregate=count;map=cat":           "map: read | cat | COUNT --partial | scatter; reduce: gather | COUNT --merge --raw | write; 1; grows",
		"aggregate=count;output=o":          "map: pass | COUNT --partial | scatter; reduce: gather | COUNT --merge --raw | write; parts; 16; packs",
		"aggregate=count;top=3;hosts=h": "map: pass | COUNT --partial | scatter; reduce: gather | COUNT --merge --raw --top=3 --partial | write; " +
			"final: gather | COUNT --merge --raw --top=3 | write; 16; packs",

		"key=2":                  "map: pass | scatter by 2; reduce: sort by 2 | write; 16; packs",
		"reduce=r;combine=c":     "map: pass | sort by 1 | c | scatter by 1; reduce: sort by 1 | r | write; 16",
		"reduce=r;from=json":     "map: pass | scatter by 1; reduce: sort by 1 | drop the header | r | write; 16; packs",
		"reduce=r;with=w":        "map: pass | scatter by 1; with: pass | scatter by 1; reduce: gather with output, and sort by 1 | save as $MR_WITH | sort by 1 | r | write; 16; packs",
		"each=e;reduce=r;header": "task: e | write",
	} {
		o := parse(options)
		facts := Facts{Ask: describe, Here: true, OneFile: true}
		if first, _, piped := strings.Cut(o.Map, "|"); strings.HasPrefix(first, "mr") {
			facts.Mapper, facts.Alone = strings.Fields(first), !piped
		}
		if j, err := Compile(o, facts); err != nil || outline(j) != want {
			t.Errorf("%s:\n got %s, %v\nwant %s", options, outline(j), err, want)
		}
	}
}
