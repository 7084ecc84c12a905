package delegate

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"

	"mrtools/internal/hint"
	"mrtools/internal/pipe"
)

// call is the caller's end of a request.
type call struct {
	server  *process
	socket  *os.File
	replies *json.Decoder
}

// begin starts a call. The server gets its own copies of in and out, which may be nil.
func begin(request Request, in, out *os.File) (*call, error) {
	server, err := server()
	if err != nil {
		return nil, err
	}
	near, far, err := socketPair()
	if err != nil {
		return nil, err
	}
	which, files := byte(0), []*os.File{far}
	if in != nil {
		which, files = which|hasInput, append(files, in)
	}
	if out != nil {
		which, files = which|hasOutput, append(files, out)
	}
	c := &call{server, near, json.NewDecoder(near)}
	err = server.send(which, files)
	_ = far.Close()
	if err != nil {
		c.cancel()
		return nil, err
	}
	_ = json.NewEncoder(near).Encode(request) // a failure shows as a missing reply
	return c, nil
}

func (c *call) reply() (Reply, error) {
	var reply Reply
	switch err := c.replies.Decode(&reply); {
	case errors.Is(err, os.ErrClosed):
		return reply, os.ErrClosed
	case err != nil:
		return reply, c.server.lost()
	case reply.Fault != nil:
		return reply, hint.With(reply.Fault, reply.Fault.Hint)
	}
	return reply, nil
}

func (c *call) commit(commit Commit) error {
	defer c.cancel()
	_ = json.NewEncoder(c.socket).Encode(commit) // the reply tells why it failed
	_, err := c.reply()
	return err
}

// cancel ends the call. After its last reply, that only frees the socket.
func (c *call) cancel() { _ = c.socket.Close() }

// ask makes a call that has only a reply.
func ask(request Request, in *os.File) (Reply, error) {
	c, err := begin(request, in, nil)
	if err != nil {
		return Reply{}, err
	}
	defer c.cancel()
	return c.reply()
}

// stream is the output of a call.
type stream struct {
	*call
	url  string // if it is an object that is read
	data *os.File
	end  error
}

func openStream(request Request, in *os.File) (io.ReadCloser, error) {
	near, far, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer far.Close()                                             //nolint:errcheck // the server has its own
	if request.Op != OpRead || request.To-request.From > 64<<10 { // a user may have only so many large pipes
		pipe.Enlarge(near)
	}
	c, err := begin(request, in, far)
	if err != nil {
		_ = near.Close()
		return nil, err
	}
	return &stream{call: c, url: request.Object.URL, data: near}, nil
}

func (s *stream) Read(p []byte) (int, error) {
	if s.end != nil {
		return 0, s.end
	}
	n, err := s.data.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	_, err = s.reply()
	if _, isFault := errors.AsType[*Fault](err); !isFault || s.url != "" {
		err = named(cmp.Or(s.url, "input"), err) // so that a decoder does not take it for damage
	}
	s.end = cmp.Or(err, io.EOF)
	_ = s.Close()
	return n, s.end
}

// Close may be called during a Read, which it interrupts.
func (s *stream) Close() error {
	s.cancel()
	_ = s.data.Close()
	return nil
}
