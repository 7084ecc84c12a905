// Mrrun runs a map, sort and reduce pipeline, or a list of tasks, on many cores or hosts.
package main

import (
	"cmp"
	"os"
	"slices"
	"time"
	_ "time/tzdata" // a host may have no zone files

	"mrtools/internal/aggregate"
	"mrtools/internal/cli"
	"mrtools/internal/expr"
	"mrtools/internal/expr/spec"
	"mrtools/internal/key"
	"mrtools/internal/launch"
	"mrtools/internal/memory"
	"mrtools/internal/mrrun/driver"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spark"
	"mrtools/internal/mrrun/worker"
	"mrtools/internal/progress"
	"mrtools/internal/source"
	"mrtools/internal/window"
)

type options struct {
	cli.Shared
	job         job.Options
	expressions spec.Options
}

func main() {
	tool := &cli.Tool{Name: "mrrun"}
	roles := map[string]func() error{launch.WorkerOption: func() error { return worker.Serve(cli.Version) }, spark.TaskOption: spark.RunTask}
	if len(os.Args) == 2 && roles[os.Args[1]] != nil {
		role := roles[os.Args[1]]
		os.Args, tool.Run = os.Args[:1], func([]string) error { return role() }
		cli.Main(tool)
	}
	o := &options{Shared: cli.Shared{Tool: tool.Name}}
	tool.Usage = []string{"[-m CMD] [-r CMD | -a AGG,...] [OPTION]... [INPUT]...", "--each CMD [-r CMD] [OPTION]... [LIST]..."}
	tool.Summary = "Map, shuffle and reduce, or run a task for each line, on many cores or hosts."
	tool.Options, tool.Inference = o.table(), cli.Inference{Shared: &o.Shared, Naming: o.naming}
	tool.Examples = []string{
		"mrrun --hosts @hosts.txt -m 'mrmap --words' -a count --top 10 books/*",
		"mrrun --file map.py --file reduce.py -m ./map.py -r ./reduce.py -o out logs/*",
		"mrrun -P 8 --retries 2 --each 'curl -fsS \"$1\"' urls.txt",
	}
	tool.Run = func(operands []string) error {
		if err := o.complete(operands); err != nil {
			return err
		}
		return driver.Run(o.job)
	}
	cli.Main(tool)
}

// table lists the options. Those with no target of their own are only passed on, or looked for among those given.
func (o *options) table() []cli.Option {
	j := &o.job
	j.HostTimeout = 15 * time.Second
	grouping := append([]cli.Option{
		cli.String(new(""), "--list-sep SEP", "with -a: what joins the values of a list"),
		cli.Name(&o.expressions.Period.Field, "--time FIELD", "the field with the time, for --since or a window"),
		cli.Name(&o.expressions.Period.Format, "--time-format STRPTIME", "read times in this format"),
		cli.Name(new(""), "--window D", "with -a: group by windows of this length too"),
		cli.Name(new(""), "--slide D", "with -a: start a window this often"),
		cli.Name(new(""), "--session GAP", "with -a: group by runs with no pause over GAP"),
	}, cli.Expressions(&o.expressions)...)
	return o.noted(grouping, slices.Concat([]cli.Option{
		cli.Name(&j.Map, "-m, --map CMD", "run CMD on each split of the input"),
		cli.List(&j.Key, "-k, --key LIST", "partition and sort by these fields (default 1)"),
		cli.Name(&j.Reduce, "-r, --reduce CMD", "run CMD on each sorted part"),
		cli.List(&j.Aggregates, "-a, --aggregate AGG,...", "reduce as mrreduce does, combining on the map side"),
		cli.Parts(&j.Parts, "how many parts (default 16)"),
		cli.Name(&j.Output, "-o, --output DIR", "write the parts into DIR, whole or not at all"),
		cli.Name(&j.Each, "--each CMD", "run CMD for each line, with its fields as $1..."),
	}, launcherOptions((*launch.Options)(&j.Where)), cli.Briefly(
		cli.Strings(&j.Files, "--file PATH", "put PATH into each task's working directory"),
		cli.Name(&j.Spark, "--spark MASTER", "run on Spark"),
		cli.Int(new(0), 1, "--top N", "with -a: only the N largest rows"),
		cli.Bool(new(false), "--fill", "with -a: a row for each key in every window"),
	), cli.Briefly(grouping...), cli.Briefly(
		cli.Strings(&j.Sort, "--sort KEY", "sort the records of each key by KEY, as in mrsort"),
		cli.Bool(new(false), "--ordered", "make the parts ranges of the key"),
		cli.Name(&j.Combine, "--combine CMD", "run CMD on each map's sorted output"),
		cli.Size(&j.Block, "--block SIZE", "the size of a split"),
		cli.Bool(new(false), "--no-split", "make one split of each file"),
		cli.Bool(&j.MapHeader, "--map-header", "the input has no header, but the command writes one"),
		cli.Compress(&j.Codec),
		cli.Strings(&j.With, "--with INPUT", "a second input, for the reducers to find in $MR_WITH"),
		cli.List(&j.WithKey, "--with-key LIST", "the key of the second input"),
		cli.Name(&j.HotFile, "--hot FILE", "spread these keys of a join over all reducers"),
		cli.LocalName(&j.Leave, "--leave PATH", "leave the parts on the hosts"),
		cli.Name(&j.Where.SSH, "--ssh CMD", "use CMD in place of ssh"),
		cli.Int(&j.Retries, 0, "--retries N", "how often to repeat a failed task"),
		cli.Duration(&j.RetryDelay, "--retry-delay D", "wait before a retry"),
		cli.Duration(&j.Timeout, "--timeout D", "fail an attempt that takes longer"),
		cli.Duration(&j.HostTimeout, "--host-timeout D", "give up a host that is silent for longer"),
		cli.Choice(&j.Dispatch, "--dispatch pull|even", "how hosts get their tasks", "pull", "even"),
		cli.Bool(&j.Resume, "--resume", "keep the finished tasks of a failed run"),
		cli.Name(&j.JobLog, "--joblog FILE", "write a row for each attempt"),
		cli.Name(&j.Trace, "--trace FILE", "write the timeline, as SVG for .svg and else as JSON"),
		cli.Name(&j.Only, "--only TASK", "run one task, and print what it writes"),
		cli.Bool(new(false), "--no-race", "give no slow task a second attempt"),
		cli.Bool(&j.DryRun, "--dry-run", "print the plan"),
		cli.Bool(&j.Tag, "--tag", "put the task's line before each line of its output"),
		cli.Bool(&j.KeepGoing, "--keep-going", "run the other tasks, or hosts, after a failure"),
		cli.Bool(&j.Failover, "--failover", "run a task again if its host is lost"),
	), o.Options(cli.FormatOptions+"-t -w -H --skip --skip-bad --raw -S -T -P --progress")))
}

// noted makes options record that they were given, and whether they are among those for grouping.
func (o *options) noted(grouping, table []cli.Option) []cli.Option {
	for i, option := range table {
		table[i].Set = func(value string) error {
			given := job.Given{Name: job.Option(option.Long), Arg: "--" + option.Long}
			given.Groups = slices.ContainsFunc(grouping, func(other cli.Option) bool { return other.Long == option.Long })
			if option.Long == "tz" { // Local is to mean this machine's zone on every host
				zone, err := window.PortableZone(value)
				if err != nil {
					return err
				}
				value, o.job.Zone = zone, zone
			}
			if option.Value != "" {
				given.Arg += "=" + value
			}
			o.job.Given = append(o.job.Given, given)
			return option.Set(value)
		}
	}
	return table
}

// naming is nil if commands get the input: they are given its lines as they are, and name what they make.
func (o *options) naming() []cli.Naming {
	j := &o.job
	if j.Map+j.Each != "" {
		return nil
	}
	return []cli.Naming{{Names: o.names(o.expressions)}}
}

// names returns those of the columns that some expressions, the keys and the aggregates use.
func (o *options) names(options spec.Options) []string {
	j := &o.job
	specs, _ := aggregate.ParseSpecs(cmp.Or(j.Aggregates, "count")) // mrreduce reports a mistake
	lists, expressions := aggregate.Operands(specs)
	lists = slices.Concat(lists, key.Fields(j.Key), key.Fields(j.Sort...), []string{options.Period.Field})
	return expr.Names(options, expressions, lists...)
}

// complete adds the operands and the shared options to the job's, and checks them.
func (o *options) complete(operands []string) (err error) {
	j := &o.job
	if j.Input, err = o.Input(); err != nil {
		return err
	}
	j.Input.Skips, j.Input.Pieces, j.Input.Witness = nil, nil, nil // these are this process's own
	j.Inputs, j.Period = operands, o.expressions.Period
	if len(operands) == 0 {
		j.Inputs = []string{source.Stdin}
	}
	if mapped := o.expressions; j.Map != "" && !j.Input.Header { // a name implies a header in what -m writes
		if !mapped.Period.IsZero() { // that is about the input
			mapped.Period = spec.Period{}
		}
		j.MapHeader = j.MapHeader || len(o.names(mapped)) > 0
	}
	if j.Input.Union {
		if err := j.Unite(); err != nil {
			return err
		}
	}
	j.Version = cli.Version
	j.TempDir = o.TempDir
	j.Progress = o.Progress || progress.OnTerminal()
	j.Slots, j.LocalSlots, j.Budget = o.Threads, o.Parallel(), o.Budget
	if j.Budget == 0 && j.Local() {
		j.Budget, _ = memory.ParseBudget(os.Getenv(memory.BudgetVariable)) // set if this is itself a task
	}
	if err := j.Check(); err != nil {
		return cli.Usagef("%w", err)
	}
	return nil
}
