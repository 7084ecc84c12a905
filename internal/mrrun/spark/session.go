package spark

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"

	"mrtools/internal/hint"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/store"
)

// Session is the link to driver.py.
type Session struct {
	in      reader
	out     writer
	modes   map[string]fs.FileMode
	balance uint64
}

// serve hangs up at its end, which tells driver.py to go.
func (s *Session) serve(listener net.Listener, use func(*Session) error) error {
	link, err := listener.Accept()
	if err != nil {
		return errCut
	}
	defer link.Close() //nolint:errcheck // all has been said
	s.in, s.out = reader{in: bufio.NewReader(link)}, writer{bufio.NewWriter(link)}
	return use(s)
}

// Run runs a job. Once all tasks have ended, it calls accept for each, in order. accept is to call Next.
func (s *Session) Run(settings Settings, maps, reduces []job.Attempt, accept func() error) error {
	settings.Modes = s.modes
	_, _ = s.out.record(0, 0, tagSettings, encode(settings)), s.out.end() // a failure shows as no results
	for _, tasks := range [][]job.Attempt{maps, reduces} {
		for _, task := range tasks {
			_ = s.out.record(0, 0, tagTask, encode(task))
		}
		_ = s.out.end()
	}
	err := s.in.next()
	for left := len(maps) + len(reduces); err == nil && (left > 0 || s.in.tag != 0); left-- {
		err = accept()
	}
	if err == nil && s.balance != 0 {
		return hint.Errorf("make the mapper write the same bytes for the same input, and run the job afresh",
			"Spark made lost map output again, and it came out differently: records would be missing or repeated")
	}
	return err
}

// Next writes any output of the next task to out, and returns the task's report.
func (s *Session) Next(out io.Writer) (Report, error) {
	var sum store.Summer
	if err := s.in.copy(io.MultiWriter(out, &sum), tagOutput); err != nil {
		return Report{}, err
	}
	if s.in.tag == tagMessage {
		return Report{}, fmt.Errorf("the Spark job failed: %s", s.in.data)
	} else if s.in.tag != tagReport {
		return Report{}, errCut
	}
	report, err := decode[Report](s.in.data)
	s.balance += report.Balance
	if err == nil && report.Result.Fault == nil && report.Sent && sum != report.Result.Output {
		err = errors.New("a task's output was damaged on its way through Spark")
	}
	return report, errors.Join(err, s.in.next())
}
