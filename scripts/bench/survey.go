package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// The survey runs four plain jobs through every interface, at three sizes, and on shapes that no tool was
// tuned to. Every input has a text key and then a whole number.

// surveyInput is how a job's input reaches the command.
type surveyInput struct {
	name   string
	data   string
	files  string // the operand of the tools and DuckDB; "" for stdin
	feed   string // what writes the text to stdin, for programs that cannot open files themselves
	plain  bool   // all programs can open files
	mrrun  bool
	width  int
	repeat int
}

func init() {
	for _, size := range []struct {
		name         string
		rows, repeat int
	}{{"1 KB", 10, 20}, {"10 MB", 100_000, 3}, {"1 GB", 10_000_000, 0}} {
		file := "survey-" + strings.ReplaceAll(size.name, " ", "") + ".tsv"
		generated(file, size.rows, surveyLines(3, 84, lowerCase, size.rows/20+1))
		derived(file+".zst", `zstd -q <`+file+` >"$1"`, file)
		for _, in := range []surveyInput{
			{name: "file", data: file, files: file, plain: true},
			{name: "pipe", data: file, feed: "cat " + file},
			{name: "zstd", data: file + ".zst", files: file + ".zst", feed: "zstd -dc " + file + ".zst"},
			{name: "mrrun", data: file, files: file, plain: true, mrrun: true},
		} {
			in.name, in.width, in.repeat = size.name+", "+in.name, 3, size.repeat
			addSurvey(in)
		}
	}
	shape := func(name, file string, rows, width int, lines func(*rand.Rand) func([]byte, int) []byte) {
		generated(file, rows, lines)
		addSurvey(surveyInput{name: name, data: file, files: file, plain: true, width: width})
	}
	shape("200 columns", "survey-wide.tsv", 100_000, 200, surveyLines(200, 4, lowerCase, 5000))
	shape("1 MB lines", "survey-long.tsv", 100, 3, surveyLines(3, 1_000_000, lowerCase, 20))
	shape("non-ASCII", "survey-unicode.tsv", 1_000_000, 3, surveyLines(3, 30, "абвгдежзик日本語中文字あいうéüß", 50_000))
	shape("one key", "survey-one.tsv", 1_000_000, 3, surveyLines(3, 84, lowerCase, 1))
	shape("distinct keys", "survey-distinct.tsv", 1_000_000, 3, surveyLines(3, 84, lowerCase, 1_000_000))
	derived("survey-files", `mkdir "$1"; split -a 3 -l 100 survey-distinct.tsv "$1/"`, "survey-distinct.tsv")
	addSurvey(surveyInput{name: "10,000 files", data: "survey-files", files: "survey-files/*", plain: true, width: 3})
}

// surveyLines makes rows of a key, a number, and further fields of the given length.
func surveyLines(width, length int, alphabet string, keyCount int) func(*rand.Rand) func([]byte, int) []byte {
	return func(rng *rand.Rand) func([]byte, int) []byte {
		letters := strings.Split(alphabet, "")
		text := func(dst []byte, n int) []byte {
			for range n {
				dst = append(dst, letters[rng.IntN(len(letters))]...)
			}
			return dst
		}
		keys := make([][]byte, keyCount)
		for i := range keys {
			keys[i] = text(nil, 10)
		}
		return func(dst []byte, i int) []byte {
			const prime = 1_000_003 // visits every key once before any again
			dst = fmt.Appendf(dst, "%s\t%d", keys[i*prime%keyCount], rng.IntN(10_000))
			for range width - 2 {
				dst = text(append(dst, '\t'), length)
			}
			return append(dst, '\n')
		}
	}
}

func (in surveyInput) ours(command string) string {
	if in.files == "" {
		return in.feed + " | " + command + " -"
	}
	return command + " " + in.files
}

func (in surveyInput) peer(name, command string) peer {
	if in.plain {
		return peer{name: name, command: command + " " + in.files}
	}
	return peer{name: name, command: in.feed + " | " + command + " -"}
}

func (in surveyInput) duckdb(query string) peer {
	columns := "k: 'VARCHAR', n: 'INTEGER'"
	for i := 2; i < in.width; i++ {
		columns += fmt.Sprintf(", c%d: 'VARCHAR'", i)
	}
	if in.files != "" {
		return duckdb("", fmt.Sprintf(query, readTSV(in.files, columns)))
	}
	return duckdb("", fmt.Sprintf(query, readTSV("/dev/stdin", columns))).fedBy(in.feed)
}

// polars returns the command that runs the rest of a query, such as ".sort('k')", on the input.
func (in surveyInput) polars(rest string) peer {
	scan := fmt.Sprintf(`pl.scan_csv(INPUT, separator="\t", has_header=False, quote_char=None, `+
		`schema=dict(k=pl.String, n=pl.Int32, **{f"c{i}": pl.String for i in range(2, %d)}))`, in.width)
	if in.files != "" {
		return polarsSink(strings.Replace(scan, "INPUT", strconv.Quote(in.files), 1) + rest)
	}
	return polarsSink(strings.Replace(scan, "INPUT", "sys.stdin.buffer.read()", 1) + rest).fedBy(in.feed)
}

func (in surveyInput) isOnePlainFile() bool { return in.plain && !strings.HasSuffix(in.files, "*") }

// qsv runs a subcommand on the input. qsv reads one file, and cannot group without a header.
func (in surveyInput) qsv(args string) peer {
	p := qsvTSV(args + " " + in.files)
	if !in.isOnePlainFile() {
		p = qsvTSV(args + " -").fedBy(cmp.Or(in.feed, "cat "+in.files))
	}
	p.differs = false
	return p
}

func addSurvey(in surveyInput) {
	// The join looks up every key in a table of the distinct ones.
	lookup := strings.TrimSuffix(in.data, ".zst") + ".keys"
	derived(lookup, `find `+strings.TrimSuffix(in.data, ".zst")+` -type f -exec cat {} + | tsv-summarize -g 1 --count >"$1"`, strings.TrimSuffix(in.data, ".zst"))
	selecting := in.ours("mrmap -f 2,1")
	sorting := in.ours("mrsort -S4G -s -k1,1")
	grouping := in.ours("mrreduce -k1 -a count,sum:2")
	joining := in.ours("mrjoin") + " " + lookup
	sortDigest := ""
	switch {
	case in.mrrun:
		selecting, grouping = in.ours("mrrun -m 'mrmap -f 2,1'"), in.ours("mrrun -a count,sum:2")
		sorting, sortDigest = in.ours("mrrun -k1"), "mrsort" // it sorts within each part
		joining = in.ours("mrrun --file " + lookup + " -m 'mrjoin - " + lookup + "'")
	case strings.HasSuffix(in.files, "*"):
		joining = "cat " + in.files + " | mrjoin - " + lookup
	}
	job := func(name, ours, digest string, peers ...peer) row {
		return row{name: "survey: " + in.name + ": " + name, data: []string{in.data, lookup}, atLeast: 1, repeat: in.repeat, ours: ours, digest: digest, peers: peers}
	}
	// DuckDB, Polars and qsv are spared keeping ties in input order.
	sorters := []peer{in.duckdb("FROM %s ORDER BY k"), in.polars(`.sort("k")`), in.qsv("sort -n --faster -s 1")}
	for i := range sorters {
		sorters[i].differs = sortDigest == ""
	}
	joiners := []peer{
		in.duckdb("FROM %s l JOIN " + readTSV(lookup, "k: 'VARCHAR', rows: 'VARCHAR'") + " r USING (k)"),
		in.polars(".join(" + scanTSV(lookup, "k=pl.String, rows=pl.String") + `, on="k")`),
		in.peer("tsv-join", "tsv-join -f "+lookup+" -k 1 -a 2"),
	}
	fewKeys := slices.Contains([]string{"survey-1KB.tsv", "survey-one.tsv", "survey-long.tsv"}, in.data) // qsv would lose much of the job
	if in.isOnePlainFile() && !fewKeys {
		joiners = append(joiners, qsvJoin(in.files, lookup))
	}
	add(job("select", selecting, "", in.peer("tsv-select", "tsv-select -f 2,1"), in.polars(`.select("n", "k")`), in.qsv("select -n 2,1")),
		job("sort", sorting, sortDigest, append(sorters, in.peer("GNU sort", `sort -t $'\t' -S4G -s -k1,1`))...),
		job("group", grouping, "mrsort", in.duckdb("SELECT k, count(*), sum(n) FROM %s GROUP BY k ORDER BY k"),
			in.polars(`.group_by("k").agg(pl.len(), c("n").cast(pl.Int64).sum()).sort("k")`), in.peer("tsv-summarize", "tsv-summarize -g 1 --count --sum 2")),
		job("join", joining, "mrsort", joiners...))
}
