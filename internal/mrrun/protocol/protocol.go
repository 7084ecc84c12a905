// Package protocol is what mrrun's driver and workers say to each other over their link, and how workers know their peers.
package protocol

import (
	"time"

	"mrtools/internal/launch"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/wire"
)

// Version changes whenever the messages do.
const Version = 3

// The requests, with what is sent and what comes back. Files and map outputs are asked for by number,
// so only the driver can name a path.
const (
	// To a worker:
	OpHello   wire.Op = iota // Hello; Greeting
	OpSetup                  // Setup; Ready
	OpList                   // Listing; []job.Task
	OpAttempt                // job.Attempt; a transfer, and job.Result
	OpClear                  // []LeftPart; true, once the parts of an earlier job are gone from Setup.Leave
	OpFinish                 // []LeftPart; true, once these are in place and nothing is kept for resuming

	// To a worker, or through the driver:
	OpFetch // Fetch; a transfer for each ID

	// To the driver:
	OpInput // Range; a transfer
	OpFile  // an index into Setup.Files; a transfer
	OpTool  // its name; a transfer
)

// Hello comes first, and never changes.
type Hello struct {
	Silence  time.Duration
	WantsKey bool
}

// Greeting is a worker's answer to Hello.
type Greeting struct {
	Protocol  int
	Version   string
	CPUs      int
	PublicKey []byte
}

// Setup tells a worker about the job.
type Setup struct {
	Spec    job.Spec
	Host    string
	Index   int
	Remote  bool
	Budget  int64 // 0 for the host's default
	Threads int
	TempDir string
	Files   []launch.File
	Silence time.Duration

	Descriptors int // how many inputs the worker has inherited

	Certificate, Authority []byte // nil if no host fetches from another

	Token  string // names what the worker keeps on its disk
	Resume bool   // use what an earlier run kept there, and keep finished work if the job fails
	Leave  string
}

// Ready is a worker's answer to Setup.
type Ready struct {
	Address string   // where other workers can fetch; "" if nowhere
	Held    []uint64 // attempts of an earlier run whose output is still there
	Leave   string   // as an absolute path
}

// Listing asks for the map tasks of files that live on the worker's host.
type Listing struct {
	Kind    job.Kind
	Glob    string
	Part    int   // if not -1, Glob is the name of that part
	Planned int64 // bytes of earlier inputs

	MayBeAbsent bool // no match is no fault
}

// Fetch asks for one part of some map outputs on one host.
type Fetch struct {
	Host, Part int
	IDs        []uint64
	Side       job.Kind
	Shuffled   job.Shuffled // for dividing them, under --ordered
}

// Range is some bytes of one of the driver's inputs.
type Range struct {
	File     int
	From, To int64
}

// LeftPart gives an attempt's output its final name.
type LeftPart struct {
	ID   uint64
	Name string
}

// The further channels of an attempt.
const (
	Stderr = wire.Data + 1 + iota
	Status
	Spawn
)
