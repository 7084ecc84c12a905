package delegate

import (
	"cmp"
	"os"

	"mrtools/internal/pipe"
)

// Upload is an object in the making, which takes its place only at Commit.
// Callers defer Abort, which does nothing after Commit.
type Upload struct {
	call *call
	data *os.File
	err  error
}

// Create starts to write an object.
func Create(url string) (*Upload, error) {
	far, near, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer far.Close() //nolint:errcheck // the server has its own
	pipe.Enlarge(near)
	c, _, err := beginOutput(Request{Op: OpUpload, URL: url}, far)
	if err != nil {
		_ = near.Close()
		return nil, err
	}
	return &Upload{call: c, data: near}, nil
}

// beginOutput waits until the server has looked at the place, so that a bad one fails before the work.
func beginOutput(request Request, in *os.File) (*call, Reply, error) {
	c, err := begin(request, in, nil)
	if err != nil {
		return nil, Reply{}, err
	}
	ready, err := c.reply()
	if err != nil {
		c.cancel()
	}
	return c, ready, err
}

func (u *Upload) Write(p []byte) (int, error) {
	if u.err != nil {
		return 0, u.err
	}
	n, err := u.data.Write(p)
	if err != nil {
		_ = u.data.Close()
		_, cause := u.call.reply() // only a call that has ended stops reading
		u.err = cmp.Or(cause, err)
	}
	return n, u.err
}

// Commit puts the object in its place.
func (u *Upload) Commit() error {
	if err := cmp.Or(u.err, u.data.Close()); err != nil {
		return err
	}
	return u.call.commit(Commit{})
}

// Abort leaves any old object as it was.
func (u *Upload) Abort() {
	u.call.cancel()
	_ = u.data.Close()
}

// Directory is a directory of parts in the making. A part may be uploaded from anywhere, under a name
// that holds Token. Callers defer Abort, which does nothing after Commit.
type Directory struct {
	Token string
	call  *call
}

// CreateDirectory starts to write a directory. What is at url must be nothing, or an earlier such
// directory. However the work ends, the local directory stage is removed.
func CreateDirectory(url, stage string) (*Directory, error) {
	c, ready, err := beginOutput(Request{Op: OpDirectory, URL: url, Stage: stage}, nil)
	if err != nil {
		return nil, err
	}
	return &Directory{ready.Token, c}, nil
}

// Commit checks that the manifest's parts are there, stores it, and deletes the parts that it leaves out.
func (d *Directory) Commit(manifest []byte) error { return d.call.commit(Commit{manifest}) }

// Err reports the end of the server. Nothing would delete a part that came after it.
func (d *Directory) Err() error {
	select {
	case <-d.call.server.ended:
		return d.call.server.lost()
	default:
		return nil
	}
}

// Abort has the new parts deleted.
func (d *Directory) Abort() { d.call.cancel() }
