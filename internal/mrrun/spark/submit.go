package spark

import (
	"archive/tar"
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
	"mrtools/internal/launch"
	"mrtools/internal/mrrun/task"
	"mrtools/internal/shell"
	"mrtools/internal/store"
)

//go:embed driver.py
var driverProgram []byte

// Application is one run of spark-submit, which can serve several jobs.
type Application struct {
	Master  string
	Retries int
	Files   *launch.Bundle
	Mrcat   bool // the tasks need it
}

// Run starts Spark, and stops it when use returns.
func (a *Application) Run(ctx context.Context, use func(*Session) error) error {
	submit, err := findSubmit()
	if err != nil {
		return err
	}
	dir, err := task.TempDir("") // a socket's path must be short
	if err != nil {
		return err
	}
	program := filepath.Join(dir, "driver.py")
	s := &Session{modes: map[string]fs.FileMode{}}
	pack := func(w io.Writer) error { return a.pack(w, s.modes) }
	if err := errors.Join(os.WriteFile(program, driverProgram, 0o600), store.WritePart(filepath.Join(dir, "mrrun.tar"), pack)); err != nil {
		return err
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "link"))
	if err != nil {
		return err
	}
	log := &shell.Tail{Most: 1500}
	cmd := exec.Command(submit, append(a.options(), program, dir)...)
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
	err = s.serve(listener, use)
	defer time.AfterFunc(10*time.Second, stop).Stop()
	<-exited
	if errors.Is(err, errCut) {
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

func (a *Application) options() []string {
	attempts := strconv.Itoa(a.Retries + 1)
	// A local master ignores spark.task.maxFailures, and takes it in its name.
	master := regexp.MustCompile(`^local\[([\d*]+)\]$`).ReplaceAllString(a.Master, "local[$1,"+attempts+"]")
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

// pack writes the archive that Spark unpacks on each executor, and notes the modes that this loses.
func (a *Application) pack(w io.Writer, modes map[string]fs.FileMode) error {
	tools, err := launch.Tools()
	if err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	for dir, bundle := range map[string]*launch.Bundle{"bin": tools, "files": a.Files} {
		for index, file := range bundle.Files {
			if bundle == tools && file.Name == launch.Mrcat && !a.Mrcat {
				continue
			}
			header := &tar.Header{Name: path.Join(dir, file.Name), Mode: 0o755, Size: file.Size}
			modes[header.Name] = file.Mode
			if file.Mode.IsDir() {
				header.Typeflag = tar.TypeDir
			}
			if err = archive.WriteHeader(header); err == nil && !file.Mode.IsDir() {
				err = bundle.Copy(index, archive)
			}
			if err != nil {
				return store.Named(file.Name, err)
			}
		}
	}
	return archive.Close()
}
