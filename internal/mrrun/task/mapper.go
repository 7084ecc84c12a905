package task

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"mrtools/internal/caller"
	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/shell"
)

// toolStart is how long a tool is given to take the stored bytes before decoding begins, or before a failure to decode counts.
const toolStart = time.Second

// feed writes a map's records for -m, or its stored bytes if a tool takes those before anything has been read.
func (a *attempt) feed(ctx context.Context, s step) error {
	feed, err := caller.NewFeed(s.nextStdin, s.stdout)
	if err != nil {
		return err
	}
	a.feeds <- feed
	if !s.Awaited || !takenWithin(ctx, feed, time.After(toolStart)) {
		if taken, err := a.feedRecords(ctx, s, feed); !taken {
			return err
		}
	}
	a.forgetRecords()
	stored, err := feed.Grant()
	if err == nil {
		err = a.passTo(ctx, stored)
	}
	if err != nil && !isClosed(feed.Closed) { // a command may succeed without reading all of its input
		return err
	}
	_ = stored.Close() // the feed may have done so
	return unlessCutOff(err)
}

// feedRecords returns once the offer has been taken, or can no longer be.
func (a *attempt) feedRecords(ctx context.Context, s step, feed *caller.Feed) (taken bool, err error) {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		takenWithin(reading, feed, nil)
		if isClosed(feed.Taken) {
			stop()
		}
	}()
	var patience <-chan time.Time
	if err = a.read(reading, s.Stage, feed); err == nil {
		_ = s.stdout.Close() // the feed may have done so
	} else if !feed.MayBeTaken() {
		return false, err
	} else { // a tool may know better how to read these bytes
		patience = time.After(toolStart)
	}
	return takenWithin(ctx, feed, patience), err
}

func takenWithin(ctx context.Context, feed *caller.Feed, patience <-chan time.Time) bool {
	select {
	case <-feed.Taken:
	case <-feed.Closed:
	case <-patience:
	case <-ctx.Done():
	}
	return isClosed(feed.Taken)
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func unlessCutOff(err error) error {
	if errors.Is(err, os.ErrClosed) {
		return nil
	}
	return err
}

// forgetRecords undoes what read has noted.
func (a *attempt) forgetRecords() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.result.Read = 0
	a.result.Findings = input.Findings{}
	a.result.Skipped = 0
	a.result.FirstSkipped = nil
	a.headerDue, a.givenHeader = false, nil
}

// runMapper runs -m, and has the tools in it report.
func (a *attempt) runMapper(ctx context.Context, s step, command shell.Command) error {
	if a.feeds == nil {
		return a.runWholeMapper(ctx, s, command)
	}
	var feed *caller.Feed
	select {
	case feed = <-a.feeds:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer feed.Close()
	var offer *caller.Offer
	if read := a.Spec.Stages[job.Map][0]; read.Filter == "" { // else the stored bytes have more records
		offer = &caller.Offer{Shapes: a.storedShapes(), Reading: read.Input}
	}
	reports, failure := a.callCommand(ctx, s.Stage, command, caller.Call{Shapes: s.shapes, Offer: offer, Encodes: s.Output.To}, feed.Streams)
	if ctx.Err() != nil {
		return failure
	}
	return cmp.Or(a.judge(s.Stage, reports, failure != nil), a.takeIn(s, reports, failure))
}

// runWholeMapper runs the lone tool of a job that is the plain pipeline. It takes the job's inputs in place of an empty stdin.
func (a *attempt) runWholeMapper(ctx context.Context, s step, command shell.Command) error {
	empty, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer empty.Close() //nolint:errcheck // it is only read
	offer := &caller.Offer{Shapes: s.shapes, Reading: s.Input}
	for _, operand := range s.Args {
		offer.Operands = append(offer.Operands, []byte(operand))
	}
	command.Stdin, command.Stdout = empty, cmp.Or(s.stdout, a.Stdout)
	reports, failure := a.callCommand(ctx, s.Stage, command, caller.Call{Offer: offer}, caller.Streams{Stdin: empty, Stored: a.Stdin})
	if exit, failed := errors.AsType[*shell.StatusError](failure); failed && exit.Status == brokenPipeStatus {
		return s.lostReader()
	}
	return cmp.Or(a.takeIn(s, reports, failure), checkAlone(s.Stage, reports))
}

func (a *attempt) callCommand(ctx context.Context, s job.Stage, command shell.Command, call caller.Call, streams caller.Streams) ([]caller.Report, error) {
	call.Relay, call.InCommand = true, true
	if s.Awaited {
		call.Inferred = new(append([]string{}, s.Inferred...))
	}
	streams.Stdout, _ = command.Stdout.(*os.File)
	link, err := caller.Open(call, streams, a.TempDir)
	if err != nil {
		return nil, err
	}
	defer link.Close()
	command.Env, command.ExtraFiles = append([]string{link.Env}, a.env...), link.Files
	failure := command.Run(ctx)
	reports, err := link.Reports()
	return reports, cmp.Or(failure, err)
}
