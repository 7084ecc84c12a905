package spark

import (
	"bufio"
	"cmp"
	"context"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/plan"
	"mrtools/internal/mrrun/task"
	"mrtools/internal/pipe"
	"mrtools/internal/shell"
	"mrtools/internal/store"
)

// TaskOption makes mrrun one attempt on an executor, which talks to driver.py on stdin and stdout.
const TaskOption = "--spark-task"

// Settings are what the tasks of a job have in common.
type Settings struct {
	Spec    job.Spec
	Budget  int64
	TempDir string
	Modes   map[string]fs.FileMode // of the archive's files, which Spark unpacks without them
}

type executor struct {
	in       reader
	out      writer
	settings Settings
	attempt  job.Attempt
	sums     map[int64]uint32 // of the shuffled lines: a map's by part, a reducer's by map
}

// RunTask makes the attempt. Its failure is no error here, but a record.
func RunTask() error {
	stdout, err := store.Stdout()
	if err != nil {
		return err
	}
	e := &executor{sums: map[int64]uint32{}, in: reader{in: bufio.NewReaderSize(os.Stdin, 2*maxData)}, out: writer{bufio.NewWriterSize(stdout, 2*maxData)}}
	if err := e.receiveTask(); err != nil {
		return err
	}
	site, err := e.openSite()
	if err != nil {
		return err
	}
	a := &e.attempt
	a.Count, _ = strconv.Atoi(os.Getenv("MR_ATTEMPT"))
	a.Share = site.Threads // Spark gives a task one core
	report := Report{Kind: a.Kind, Number: a.Number, Count: a.Count, Host: site.Host, Began: time.Now()}
	run := func(output io.Writer) error {
		report.Result, report.Stderr = e.run(site, output)
		return report.Result.Fault.Err()
	}
	if a.File == "" {
		report.Sent = site.Spec.IsLast(a.Kind)
		_ = run(e) // the report has the fault
	} else { // no other attempt may have the same name
		extension := path.Ext(a.File)
		url := strings.TrimSuffix(a.File, extension) + "-" + os.Getenv("MR_SPARK_ATTEMPT_ID") + extension
		err := store.WritePart(url, run)
		report.Object, report.Result.Fault = path.Base(url), cmp.Or(report.Result.Fault, job.FaultOf(err))
	}
	report.Ended = time.Now()
	return e.send(report)
}

func (e *executor) run(site *task.Site, output io.Writer) (_ job.Result, stderr []byte) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	// Once all input is read, the end of stdin means that the executor has gone.
	watch := func() { go func() { _, _ = e.in.in.ReadByte(); cancel() }() }
	if e.in.tag == 0 {
		watch()
	}
	messages := &shell.Tail{Most: memory.MiB}
	result := site.Run(ctx, &e.attempt, task.Ports{
		Input: readInput, Scatter: e.scatter, Output: output, Stderr: messages, Status: func([]byte) {},
		Gather: func(_ context.Context, side job.Kind, w io.Writer) error {
			unread := e.in.tag != 0
			err := e.in.copy(io.MultiWriter(w, pipe.Tap(func(lines []byte) { e.sum(e.in.rank, lines) })), tagMap+byte(side))
			if unread && e.in.tag == 0 {
				watch()
			}
			return err
		},
	})
	return result, messages.Bytes()
}

// openSite finds what was unpacked around this program.
func (e *executor) openSite() (*task.Site, error) {
	self, err := os.Executable()
	root := filepath.Dir(filepath.Dir(self))
	for name, mode := range e.settings.Modes {
		err = cmp.Or(err, os.Chmod(filepath.Join(root, name), mode))
	}
	host, _ := os.Hostname()
	site := task.NewSite(&e.settings.Spec, host, memory.Resources{Budget: e.settings.Budget, Threads: runtime.GOMAXPROCS(0), TempDir: e.settings.TempDir})
	shipped, _ := os.ReadDir(filepath.Join(root, "files")) // it is there only with --file
	for _, entry := range shipped {
		site.Shipped = append(site.Shipped, filepath.Join(root, "files", entry.Name()))
	}
	return site, err
}

// receiveTask reads up to the first shuffled lines. Reports of maps are passed on to the driver.
func (e *executor) receiveTask() (err error) {
	for err == nil {
		if err = e.in.next(); err != nil {
			break
		}
		switch e.in.tag {
		case tagSettings:
			e.settings, err = decode[Settings](e.in.data)
		case tagTask:
			e.attempt, err = decode[job.Attempt](e.in.data)
		case tagReport:
			err = e.out.record(0, 0, tagReport, e.in.data)
		case tagShape:
			var shape Report
			shape, err = decode[Report](e.in.data)
			e.attempt.Shuffled.Add(shape.Kind, &shape.Result)
		default:
			return nil
		}
	}
	return err
}

// sampling reports whether this run of a map is only to find the bounds of --ordered.
func (e *executor) sampling() bool { return e.settings.Spec.Ordered && e.settings.Spec.Known == nil }

func readInput(_ context.Context, piece job.Piece, use func(io.Reader) error) error {
	if _, err := os.Stat(piece.Path); err != nil && piece.Object == nil {
		return hint.With(store.Named(piece.Path, err), "under --spark, every executor must find the input at the same path")
	}
	piece.Stamp.Inode = 0 // a copy will do
	return plan.ReadPiece(piece, nil, use)
}

// rank puts what a reducer needs to know first, then the second input, and keeps the maps in order.
func (e *executor) rank(isData bool) int64 {
	stage := int64(0)
	if isData {
		stage = 2 - int64(e.attempt.Kind)
	}
	return stage<<40 | int64(e.attempt.Kind)<<32 | int64(e.attempt.Number)
}

func (e *executor) scatter(part int, lines []byte) error {
	if e.sampling() {
		return nil
	}
	e.sum(int64(part), lines)
	return e.out.data(part, e.rank(true), tagMap+byte(e.attempt.Kind), lines)
}

func (e *executor) sum(index int64, lines []byte) {
	e.sums[index] = crc32.Update(e.sums[index], crc32.IEEETable, lines)
}

func (e *executor) Write(output []byte) (int, error) {
	return len(output), e.out.data(0, 0, tagOutput, output)
}

func (e *executor) send(report Report) error {
	for _, sum := range e.sums {
		report.Balance += uint64(sum)
	}
	if report.Kind == job.Reduce {
		report.Balance = -report.Balance
	}
	part, result := 0, &report.Result
	if result.Fault != nil {
		part, report.Stderr = failure, report.Stderr[max(0, len(report.Stderr)-job.MostWords):]
	} else if report.Kind != job.Reduce && (result.Header != nil || result.Kinds != nil) && !e.sampling() {
		shape := encode(Report{Kind: report.Kind, Result: job.Result{Header: result.Header, Kinds: result.Kinds}})
		for reducer := range e.settings.Spec.Parts {
			_ = e.out.record(reducer, e.rank(false), tagShape, shape)
		}
	}
	return cmp.Or(e.out.record(part, e.rank(false), tagReport, encode(report)), e.out.end())
}
