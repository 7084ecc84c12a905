// Package batch is how mrtail and the command that it runs on each batch of lines talk.
//
// mrtail describes the batch in the environment. The command answers through files in the state
// directory, so that what it asks for commits with the rest of its work.
package batch

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// The variables that describe a batch.
const (
	StateVariable    = "MR_STATE"
	NumberVariable   = "MR_BATCH"
	ClockVariable    = "MR_CLOCK"
	CaughtUpVariable = "MR_CAUGHT_UP"
	OutboxVariable   = "MR_OUTBOX"
)

// ImmutableSuffix ends the name of a file in the state directory that is never changed once its batch has
// committed. Later batches get a hard link to it, and not a copy.
const ImmutableSuffix = ".immutable"

// Outbox returns the directory for lines that are to reach a log only if the batch commits, or "".
func Outbox() string { return os.Getenv(OutboxVariable) }

// Info describes a batch. A batch that is offered again has the same Info.
type Info struct {
	State    string    // the absolute path of a directory whose files commit with the batch
	Number   int64     // from 1
	Clock    time.Time // read before the sources were: if CaughtUp, no earlier line is still unread
	CaughtUp bool      // every source was read to its end
}

// Env returns the variables that give a command the Info.
func (i Info) Env() []string {
	caughtUp := "0"
	if i.CaughtUp {
		caughtUp = "1"
	}
	return []string{
		StateVariable + "=" + i.State,
		NumberVariable + "=" + strconv.FormatInt(i.Number, 10),
		ClockAt(i.Clock),
		CaughtUpVariable + "=" + caughtUp,
	}
}

// ClockAt returns the variable that makes a time the present for a command.
func ClockAt(now time.Time) string { return ClockVariable + "=" + formatTime(now) }

// Current returns the batch that this process works on. Each variable that is not set has the value
// that suits a run by hand: no State, the present time, and caught up.
func Current() (info Info, err error) {
	info = Info{State: os.Getenv(StateVariable), Clock: time.Now(), CaughtUp: true}
	bad := func(variable, want string) error {
		return fmt.Errorf("bad value %q for $%s: want %s", os.Getenv(variable), variable, want)
	}
	if text := os.Getenv(NumberVariable); text != "" {
		if info.Number, err = strconv.ParseInt(text, 10, 64); err != nil {
			return Info{}, bad(NumberVariable, "a whole number")
		}
	}
	if text := os.Getenv(ClockVariable); text != "" {
		if info.Clock, err = time.Parse(time.RFC3339Nano, text); err != nil {
			return Info{}, bad(ClockVariable, "an RFC 3339 time")
		}
	}
	if text := os.Getenv(CaughtUpVariable); text != "" {
		if info.CaughtUp, err = strconv.ParseBool(text); err != nil {
			return Info{}, bad(CaughtUpVariable, "0 or 1")
		}
	}
	return info, nil
}

// UnderTail reports whether mrtail started the command.
func (i Info) UnderTail() bool { return i.State != "" }

// Path returns the file for the state called name. Under mrtail a name that leads out of the state
// directory is an error, since that file would not commit with the batch.
func (i Info) Path(name string) (string, error) {
	if !i.UnderTail() {
		return name, nil
	}
	local := name
	if filepath.IsAbs(name) {
		local, _ = filepath.Rel(i.State, name)
	}
	if !filepath.IsLocal(local) {
		return "", fmt.Errorf("%s: under mrtail a state must lie in $%s: give it a plain name", name, StateVariable)
	}
	return filepath.Join(i.State, local), nil
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
