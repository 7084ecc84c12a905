// Mrtail follows logs, and never loses the place.
package main

import (
	"cmp"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"mrtools/internal/cli"
	"mrtools/internal/codec"
	"mrtools/internal/delegate"
	"mrtools/internal/expr/spec"
	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/launch"
	"mrtools/internal/regex"
	"mrtools/internal/source"
	"mrtools/mrtail"
	"mrtools/mrtail/follow"
)

type options struct {
	cli.Shared
	mrtail.Config
	start   *follow.Start
	status  bool
	explain bool
	times   spec.Options // of --since and --until
}

// A commit's system calls stay on one thread, in their order, where a tracer can follow and fail each.
func init() { runtime.LockOSThread() }

func main() {
	o := options{Shared: cli.Shared{Tool: "mrtail"}, Config: mrtail.Config{Version: cli.Version, Patience: 5 * time.Minute}}
	if len(os.Args) == 2 && os.Args[1] == launch.WorkerOption {
		os.Args = os.Args[:1]
		cli.Main(&cli.Tool{Name: o.Tool, Run: func([]string) error { return mrtail.Serve(cli.Version) }})
	}
	cli.Main(&cli.Tool{
		Name:    o.Tool,
		Usage:   []string{"[-n N|+N] [-f] [--state DIR] [-c CMD] [OPTION]... [SOURCE]..."},
		Summary: "Print the ends of files, quoted globs or partitioned logs, across rotation.",
		Options: slices.Concat([]cli.Option{
			cli.Parsed(&o.start, "-n, --lines N", "start with the last N lines (10); +N: at line N", parseStart),
			cli.Bool(&o.Follow, "-f, --follow", "go on with new lines as they come"),
			cli.Bool(&o.Follow, "-F, --follow-name", ""),
			cli.Name(&o.SourceCommand, "--source CMD", "read what CMD prints; it keeps its place in $MR_CURSOR"),
			cli.LocalName(&o.State, "--state DIR", "resume where the last run committed"),
			cli.Name(&o.Command, "-c, --command CMD", "run CMD on each batch of new lines; exit 0 commits"),
			cli.Name(&o.Map, "-m, --map CMD", "run CMD where the lines are; its output is the batch"),
			cli.Name(&o.Hosts, "--hosts LIST", "follow HOST:GLOB and *:GLOB on a,user@b or @FILE"),
			cli.LocalName(&o.Append, "--append FILE", "with --state: add the output to FILE, exactly once"),
			cli.Duration(&o.Every, "--every D", "with -f: the time between batches (1s)"),
			cli.Size(&o.Read.Limit, "--max-batch SIZE", "cut a backlog into batches of at most SIZE"),
			cli.Bool(&o.Read.Rotated, "--rotated", "a first run starts at the oldest rotated copy"),
			cli.Strings(&o.Read.Exclude, "--exclude GLOB", "never read the files that match"),
			cli.Bool(&o.WithName, "--with-name", "put the source's name and a TAB before each line"),
			cli.Parsed(&o.RecordStart, "--record-start REGEX", "join a line that does not match to the one before", o.parseRecordStart),
			cli.Bool(&o.SkipBatch, "--skip-batch", "set a failed batch aside"),
			cli.Bool(&o.Read.SkipGap, "--skip-gap", "go on if unread data has gone"),
			cli.Bool(&o.status, "--status", "print each source's offset and lag"),
			cli.Bool(&o.explain, "--explain", "print what would be done with each file, and why"),
		}, cli.Briefly(
			cli.Name(&o.SSH, "--ssh CMD", "use CMD in place of ssh"),
			cli.Duration(&o.Patience, "--patience D", "how long a failing source holds windows open (5m)"),
			cli.LocalName(&o.Read.OldDir, "--old-dir DIR", "look for rotated copies in DIR too"),
			cli.Bool(&o.AnyHeader, "--any-header", "with -H: let columns move from one file to the next"),
		), o.periodOptions(), o.Options("-t -w -H --skip --raw -o")),
		Examples: []string{
			"mrtail --state st -c 'mrreduce --from clf -k status' access.log",
			"mrtail -f --state st --append hot.tsv app.log \\",
			"  -c 'mrreduce --state hot --time 1 --window 1m -k3 --top 10'",
			"mrtail -f --hosts @web.txt --with-name '*:/var/log/nginx/error.log'",
		},
		Run: o.run,
	})
}

func (o *options) parseRecordStart(text string) (*regex.Pattern, error) {
	o.RecordStartText = text
	return regex.Compile(text)
}

func parseStart(text string) (*follow.Start, error) {
	count, fromStart := strings.CutPrefix(text, "+")
	if !fromStart {
		count = strings.TrimPrefix(count, "-")
	}
	n, err := strconv.ParseUint(count, 10, 62)
	switch {
	case err != nil:
		return nil, errors.New("want a number of lines, or + and the number of a line")
	case fromStart:
		return &follow.Start{Lines: max(int64(n)-1, 0)}, nil
	}
	return &follow.Start{Lines: int64(n), FromEnd: true}, nil
}

func (o *options) run(operands []string) (err error) {
	o.Sources = operands
	if len(operands) == 0 && !o.onlyLooks() && o.SourceCommand == "" {
		o.Sources = []string{input.Stdin}
	}
	if o.Read.Input, err = o.Input(); err != nil {
		return err
	}
	if err := o.check(); err != nil {
		return err
	}
	if err := o.setPeriod(); err != nil {
		return err
	}
	if o.start != nil {
		o.Read.Start = *o.start
	} else if o.State == "" && !o.Read.Rotated && o.Read.Period == nil {
		o.Read.Start = follow.Start{Lines: 10, FromEnd: true}
	}
	if isWatched := o.Hosts != "" && o.State == "" && o.Command == ""; isWatched {
		o.Every = cmp.Or(o.Every, 100*time.Millisecond)
	}
	o.Every = cmp.Or(o.Every, time.Second)
	o.Read.Warn = func(err error) { cli.Warn(referToMrmap(err)) }
	return o.WriteBytes(func(out io.Writer) error {
		switch {
		case o.status:
			return mrtail.Status(o.Config, out)
		case o.explain:
			return mrtail.Explain(o.Config, out)
		}
		return referToMrmap(mrtail.Run(o.Config, out))
	})
}

// referToMrmap corrects the remedy for a binary file, if that takes options with which only other tools read.
func referToMrmap(err error) error {
	remedy := hint.Of(err)
	if !source.IsBadData(err) || !strings.Contains(remedy, "--from") && !strings.Contains(remedy, "--csv") {
		return err
	}
	if !strings.Contains(remedy, "mrmap") {
		remedy = "turn to mrmap, and " + remedy
	}
	return hint.Replace(err, "mrtail reads only text; "+remedy)
}

func (o *options) onlyLooks() bool { return o.status || o.explain }

func (o *options) check() error {
	batches := o.State != "" || o.Command != "" || o.explain || o.Hosts != "" || o.Map != ""
	storesBatches := o.Command != "" || o.Append != "" || o.Map != ""
	hasNoSource := o.State == "" && len(o.Sources) == 0
	followsSeveral := o.Follow && len(o.Sources) > 1
	switch {
	case o.State == "" && (o.Append != "" || o.SkipBatch || o.status):
		return cli.Usagef("--append, --skip-batch and --status need --state DIR")
	case o.status && cli.Given(o.Follow, o.SkipBatch) > 0:
		return cli.Usagef("--status changes nothing, so it cannot be used with -f or --skip-batch")
	case o.explain && (o.status || o.SourceCommand != "" || hasNoSource):
		return cli.Usagef("--explain needs files or --state DIR, and cannot be used with --status or --source")
	case o.Every != 0 && (!o.Follow || !batches && o.SourceCommand == ""):
		return cli.Usagef("--every needs -f, and -c, -m, --state, --hosts or --source")
	case o.SourceCommand != "" && cli.Given(len(o.Sources) > 0, o.start != nil, o.Read.Rotated, o.Read.OldDir != "", o.Read.Exclude != nil) > 0:
		return cli.Usagef("--source reads no files, so it cannot be used with operands, -n, --rotated, --old-dir or --exclude")
	case o.SourceCommand != "" && (o.Hosts != "" || o.Map != ""):
		return cli.Usagef("--source runs here, so it cannot be used with --hosts or -m")
	case o.SSH != "" && o.Hosts == "":
		return cli.Usagef("--ssh needs --hosts")
	case o.Hosts == "" && slices.ContainsFunc(o.Sources, func(source string) bool { return strings.HasPrefix(source, "*:/") }):
		return cli.Usagef("*: stands for the hosts of --hosts, which is not given")
	case o.AnyHeader && (!o.Header || !storesBatches):
		return cli.Usagef("--any-header needs -H, and -c, -m or --append")
	case o.Read.Limit != 0 && !storesBatches:
		return cli.Usagef("--max-batch needs -c, -m or --append")
	case o.Output != "" && !o.onlyLooks() && (o.Follow || o.State != ""):
		return cli.Usagef("-o cannot be used with -f or --state; add to a file with --state DIR --append FILE")
	case o.Read.Rotated && o.start != nil:
		return cli.Usagef("-n and --rotated both say where to start")
	case codec.OfName(o.Append) != codec.Plain || format.OfOutput(o.Append) != "":
		return cli.Usagef("--append writes plain lines, so its file cannot be named %s", o.Append)
	case slices.ContainsFunc(o.Sources, delegate.IsURL) && (batches || o.Read.Rotated || o.Follow):
		return cli.Usagef("an object does not grow, so it cannot be followed: leave out -f, -c, --state and --rotated")
	case slices.Contains(o.Sources, input.Stdin) && (batches || o.Read.Rotated || followsSeveral):
		return cli.Usagef("stdin has no place to keep: name a file, a glob or a log")
	}
	return nil
}
