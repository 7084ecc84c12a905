package wire

import (
	"context"
	"io"
	"io/fs"
	"time"

	"mrtools/internal/mrrun/job"
)

// Protocol changes whenever the messages do.
const Protocol = 2

// Op is the first byte of a request.
type Op byte

// The requests, with what is sent and what comes back. Files and map outputs are asked for by number,
// so only the driver can name a path.
const (
	// To a worker:
	OpHello   Op = iota // Hello; Greeting
	OpSetup             // Setup; Ready
	OpList              // Listing; []job.Task
	OpAttempt           // job.Attempt; a transfer, and job.Result
	OpClear             // []LeftPart; true, once the parts of an earlier job are gone from Setup.Leave
	OpFinish            // []LeftPart; true, once these are in place and nothing is kept for resuming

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
	Files   []File
	Silence time.Duration

	Descriptors int // how many inputs the worker has inherited

	Certificate, Authority []byte // nil if no host fetches from another

	Token  string // names what the worker keeps on its disk
	Resume bool   // use what an earlier run kept there, and keep finished work if the job fails
	Leave  string
}

// File is a file or directory for the tasks' working directory.
type File struct {
	Name string
	Mode fs.FileMode
	Size int64
	Hash string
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

type answer[Reply any] struct {
	Reply Reply
	Fault *job.Fault
}

// Ask makes a request that has a single reply.
func Ask[Reply, Request any](ctx context.Context, l *Link, op Op, request Request) (reply Reply, err error) {
	s, err := Call(ctx, l, op, request)
	if err != nil {
		return reply, err
	}
	defer s.Close()
	got, err := Receive[answer[Reply]](s)
	if err != nil {
		return reply, err
	}
	return got.Reply, got.Fault.Err()
}

// Answer makes a handler for Ask.
func Answer[Request, Reply any](serve func(context.Context, Request) (Reply, error)) func(*Stream) {
	return Handle(func(s *Stream, request Request) {
		reply, err := serve(s.Context(), request)
		_ = Send(s, answer[Reply]{reply, job.FaultOf(err)}) // the caller notices what is missing
	})
}

// Download makes a request whose answer is one transfer, and copies that to w.
func Download[Request any](ctx context.Context, l *Link, op Op, request Request, w io.Writer) error {
	s, err := Call(ctx, l, op, request)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Drain(w)
}

// Supply makes a handler for Download, of a function that writes what is asked for.
func Supply[Request any](write func(Request, io.Writer) error) func(*Stream) {
	return Handle(func(s *Stream, request Request) { s.End(write(request, s.Writer(Data))) })
}
