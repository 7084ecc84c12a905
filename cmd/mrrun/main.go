// Mrrun runs a map, sort and reduce pipeline, or a list of tasks, on many cores or hosts.
package main

import (
	"os"
	"slices"
	"time"

	"mrtools/internal/cli"
	"mrtools/internal/mrrun/driver"
	"mrtools/internal/mrrun/launch"
	"mrtools/internal/mrrun/plan"
	"mrtools/internal/mrrun/spark"
	"mrtools/internal/mrrun/worker"
)

func main() {
	tool := &cli.Tool{Name: "mrrun"}
	roles := map[string]func() error{launch.WorkerOption: worker.Serve, spark.TaskOption: spark.RunTask}
	if len(os.Args) == 2 && roles[os.Args[1]] != nil {
		role := roles[os.Args[1]]
		os.Args, tool.Run = os.Args[:1], func([]string) error { return role() }
		cli.Main(tool)
	}
	o := &options{Shared: cli.Shared{Tool: tool.Name}, given: map[string]bool{}}
	o.job = driver.Config{Block: plan.DefaultBlock, HostTimeout: 15 * time.Second}
	o.job.Spec.ListSeparator = ","
	tool.Usage = []string{"[-m CMD] [-r CMD | -a AGG,...] [OPTION]... [INPUT]...", "--each CMD [-r CMD] [OPTION]... [LIST]..."}
	tool.Summary = "Map, shuffle and reduce, or run a task for each line, on many cores or hosts."
	tool.Options, tool.Run = o.noted(o.table()), o.run
	tool.Examples = []string{
		"mrrun --hosts @hosts.txt -m 'mrmap --words' -a count --top 10 books/*",
		"mrrun --file map.py --file reduce.py -m ./map.py -r ./reduce.py -o out logs/*",
		"mrrun -P 8 --retries 2 --each 'curl -fsS \"$1\"' urls.txt",
	}
	cli.Main(tool)
}

func (o *options) table() []cli.Option {
	c, spec := &o.job, &o.job.Spec
	return slices.Concat([]cli.Option{
		cli.Name(&spec.Map, "-m, --map CMD", "run CMD on each split of the input"),
		cli.List(&spec.Key, "-k, --key LIST", "partition and sort by these fields (default 1)"),
		cli.Name(&spec.Reduce, "-r, --reduce CMD", "run CMD on each sorted part"),
		cli.List(&spec.Aggregates, "-a, --aggregate AGG,...", "reduce as mrreduce does, combining on the map side"),
		cli.Parts(&spec.Parts, "how many parts (default 16)"),
		cli.Name(&c.Output, "-o, --output DIR", "write the parts into DIR, whole or not at all"),
		cli.Name(&spec.Each, "--each CMD", "run CMD for each line, with its fields as $1..."),
		cli.Strings(&c.Files, "--file PATH", "put PATH into each task's working directory"),
	}, launcherOptions(&c.Where), []cli.Option{
		cli.Name(&c.Spark, "--spark MASTER", "run on Spark"),
	}, cli.Briefly(
		cli.Int(&spec.Top, 1, "--top N", "with -a: only the N largest rows"),
		cli.String(&spec.ListSeparator, "--list-sep SEP", "with -a: what joins the values of a list"),
		cli.Strings(&spec.Sort, "--sort KEY", "sort the records of each key by KEY, as in mrsort"),
		cli.Name(&spec.Combine, "--combine CMD", "run CMD on each map's sorted output"),
		cli.Size(&c.Block, "--block SIZE", "the size of a split"),
		cli.Bool(&o.noSplit, "--no-split", "make one split of each file"),
		cli.Bool(&spec.MapHeader, "--map-header", "the input has no header, but the command writes one"),
		cli.Compress(&c.Codec),
		cli.Strings(&c.With, "--with INPUT", "a second input, for the reducers to find in $MR_WITH"),
		cli.List(&spec.WithKey, "--with-key LIST", "the key of the second input"),
		cli.Name(&c.HotFile, "--hot FILE", "spread these keys of a join over all reducers"),
		cli.Name(&c.Leave, "--leave PATH", "leave the parts on the hosts"),
		cli.Name(&c.Where.SSH, "--ssh CMD", "use CMD in place of ssh"),
		cli.Int(&c.Retries, 0, "--retries N", "how often to repeat a failed task"),
		cli.Duration(&c.RetryDelay, "--retry-delay D", "wait before a retry"),
		cli.Duration(&spec.Timeout, "--timeout D", "fail an attempt that takes longer"),
		cli.Duration(&c.HostTimeout, "--host-timeout D", "give up a host that is silent for longer"),
		cli.Choice(&o.dispatch, "--dispatch pull|even", "how hosts get their tasks", "pull", "even"),
		cli.Bool(&c.Resume, "--resume", "keep the finished tasks of a failed run"),
		cli.Name(&c.JobLog, "--joblog FILE", "write a row for each attempt"),
		cli.Bool(&c.DryRun, "--dry-run", "print the plan"),
		cli.Bool(&c.Tag, "--tag", "put the task's line before each line of its output"),
		cli.Bool(&c.KeepGoing, "--keep-going", "run the other tasks after a failure"),
		cli.Bool(&c.Failover, "--failover", "run a task again if its host is lost"),
	), o.Options("-t -w -H --skip --skip-bad --raw -S -T -P --progress"))
}
