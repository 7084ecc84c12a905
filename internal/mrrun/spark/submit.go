package spark

import (
	"archive/tar"
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/launch"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/mrrun/task"
	"mrtools/internal/shell"
	"mrtools/internal/store"
)

//go:embed driver.py
var driverProgram []byte

const (
	settingsName = "settings"
	archiveName  = "mrrun.tar"
)

// Job is all that Spark is given.
type Job struct {
	Settings
	Master        string
	Retries       int
	Mrcat         bool // the tasks need it
	Files         *launch.Bundle
	Maps, Reduces []job.Task
}

// Results are the reports of all tasks, and the output of the final ones, in order.
type Results struct {
	reader
	balance uint64
}

// Run submits the job, and passes its results to use. These come once all tasks have ended.
func (j *Job) Run(ctx context.Context, use func(*Results) error) error {
	submit, err := findSubmit()
	if err != nil {
		return err
	}
	dir, err := task.TempDir("") // a socket's path must be short
	if err != nil {
		return err
	}
	program := filepath.Join(dir, "driver.py")
	if err := errors.Join(os.WriteFile(program, driverProgram, 0o600), store.WritePart(filepath.Join(dir, archiveName), j.pack)); err != nil {
		return err
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "link"))
	if err != nil {
		return err
	}
	log := &shell.Tail{Most: 1500}
	cmd := exec.Command(submit, append(j.options(), program, dir)...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = log, log, time.Second
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, err := shell.Start(ctx, cmd)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	exited := make(chan struct{})
	go func() {
		_, _ = group.Wait(), listener.Close() // the results tell whether it did its job
		close(exited)
	}()
	err = j.talk(listener, use)
	defer time.AfterFunc(10*time.Second, stop).Stop()
	if <-exited; errors.Is(err, errCut) {
		return fmt.Errorf("spark-submit failed: %s", log.Line())
	}
	return err
}

func findSubmit() (string, error) {
	if home := os.Getenv("SPARK_HOME"); home != "" {
		return filepath.Join(home, "bin", "spark-submit"), nil
	}
	submit, err := exec.LookPath("spark-submit")
	return submit, hint.With(err, "--spark needs spark-submit, on PATH or under $SPARK_HOME")
}

func (j *Job) options() []string {
	attempts := strconv.Itoa(j.Retries + 1)
	// A local master ignores spark.task.maxFailures, and takes it in its name.
	master := regexp.MustCompile(`^local\[([\d*]+)\]$`).ReplaceAllString(j.Master, "local[$1,"+attempts+"]")
	if master == "local" {
		master = "local[1," + attempts + "]"
	}
	options := []string{"--master", master, "--deploy-mode", "client", "--name", "mrrun"}
	settings := []string{"spark.task.maxFailures=" + attempts, "spark.ui.showConsoleProgress=false"}
	if strings.HasPrefix(master, "local") { // no other host has reason to connect
		settings = append(settings, "spark.ui.enabled=false", "spark.driver.host=127.0.0.1", "spark.driver.bindAddress=127.0.0.1")
	}
	for _, setting := range settings {
		options = append(options, "--conf", setting)
	}
	return options
}

// pack writes the archive that Spark unpacks on each executor.
func (j *Job) pack(w io.Writer) error {
	tools, err := launch.Tools()
	if err != nil {
		return err
	}
	archive := tar.NewWriter(w) // it keeps the first error
	j.Modes = map[string]fs.FileMode{}
	for dir, bundle := range map[string]*launch.Bundle{"bin": tools, "files": j.Files} {
		for index, file := range bundle.Files {
			if bundle == tools && file.Name == launch.Mrcat && !j.Mrcat {
				continue
			}
			header := &tar.Header{Name: path.Join(dir, file.Name), Mode: 0o755, Size: file.Size}
			if j.Modes[header.Name] = file.Mode; file.Mode.IsDir() {
				header.Typeflag = tar.TypeDir
			}
			if err = archive.WriteHeader(header); err == nil && !file.Mode.IsDir() {
				err = bundle.Read(index, func(r io.Reader) error { _, err := spool.Copy(archive, r); return err })
			}
			if err != nil {
				return store.Named(file.Name, err)
			}
		}
	}
	settings := encode(j.Settings)
	_ = archive.WriteHeader(&tar.Header{Name: settingsName, Mode: 0o644, Size: int64(len(settings))})
	_, _ = archive.Write(settings)
	return archive.Close()
}

// talk hangs up at its end, which tells driver.py to go.
func (j *Job) talk(listener net.Listener, use func(*Results) error) error {
	link, err := listener.Accept()
	if err != nil {
		return errCut
	}
	defer link.Close() //nolint:errcheck // all has been said
	out := writer{bufio.NewWriter(link)}
	for _, tasks := range [][]job.Task{j.Maps, j.Reduces} {
		for _, task := range tasks {
			_ = out.record(0, 0, tagTask, encode(task))
		}
		_ = out.end() // a failure shows as no results
	}
	results := &Results{reader: reader{in: bufio.NewReader(link)}}
	if err := results.next(); err != nil {
		return err
	}
	if err := use(results); err != nil || results.balance == 0 {
		return err
	}
	return hint.Errorf("make the mapper deterministic, as with a fixed seed, or run the job again",
		"Spark made lost map output again, and it came out differently: records would be missing or repeated")
}

// Next writes any output of the next task to out, and returns the task's report.
func (r *Results) Next(out io.Writer) (Report, error) {
	var sum spool.Summer
	if err := r.copy(io.MultiWriter(out, &sum), tagOutput); err != nil {
		return Report{}, err
	}
	if r.tag == tagMessage {
		return Report{}, fmt.Errorf("the Spark job failed: %s", r.data)
	} else if r.tag != tagReport {
		return Report{}, errCut
	}
	report, err := decode[Report](r.data)
	r.balance += report.Balance
	if got := sum.Sum(); err == nil && report.Result.Fault == nil && report.Final && got != report.Result.Output {
		err = errors.New("a task's output was damaged on its way through Spark")
	}
	return report, errors.Join(err, r.next())
}
