package delegate

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"mrtools/internal/cleanup"
	"mrtools/internal/hint"
	"mrtools/internal/shell"
)

// process is a running mrcat.
type process struct {
	control *os.File
	ended   chan struct{}
	state   *os.ProcessState // set when ended is closed
}

var (
	starting sync.Mutex
	current  *process
)

// server returns the process that takes calls. One that has died is replaced, for the sake of retries.
func server() (*process, error) {
	starting.Lock()
	defer starting.Unlock()
	if current != nil {
		select {
		case <-current.ended:
		default:
			return current, nil
		}
	}
	var err error
	current, err = start()
	return current, err
}

func start() (*process, error) {
	path, err := shell.ToolPath("mrcat")
	if err != nil {
		return nil, err
	}
	near, far, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer far.Close() //nolint:errcheck // the child has its own
	p := &process{control: near, ended: make(chan struct{})}
	cmd := exec.Command(path, ServeArgument)
	// In a session of its own, it outlives a signal to the caller's group long enough to abort uploads.
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{far}, &syscall.SysProcAttr{Setsid: true}
	forget, err := cleanup.Make(func() (func(), error) {
		if err := cmd.Start(); err != nil {
			return nil, err
		}
		go func() {
			_ = cmd.Wait() // the state says how it ended
			p.state = cmd.ProcessState
			close(p.ended)
		}()
		return p.stop, nil
	})
	if err != nil {
		_ = near.Close()
		return nil, fmt.Errorf("starting mrcat: %v", err) //nolint:errorlint // a path error would be taken for the input's
	}
	go func() {
		<-p.ended
		_ = near.Close()
		forget()
	}()
	return p, nil
}

// stop returns when all that was not committed has been undone.
func (p *process) stop() {
	_ = p.control.Close()
	<-p.ended
}

// lost returns the error for a call that got no reply, which only the server's end can cause.
func (p *process) lost() error {
	p.stop()
	if p.state.ExitCode() == 2 {
		return hint.Errorf("install all of mrtools from one release, and check that there is enough memory", "mrcat ended early (%v)", p.state)
	}
	return fmt.Errorf("mrcat ended early (%v)", p.state)
}

// send passes files to the server.
func (p *process) send(which byte, files []*os.File) error {
	var descriptors []int
	for _, file := range files {
		conn, err := file.SyscallConn()
		if err == nil { // Fd would make the file blocking
			err = conn.Control(func(fd uintptr) { descriptors = append(descriptors, int(fd)) })
		}
		if err != nil {
			return err
		}
	}
	conn, err := p.control.SyscallConn()
	if err != nil {
		return p.lost()
	}
	var refusal error
	err = conn.Write(func(fd uintptr) (done bool) {
		refusal = syscall.Sendmsg(int(fd), []byte{which}, syscall.UnixRights(descriptors...), nil, 0)
		return !errors.Is(refusal, syscall.EAGAIN)
	})
	if err != nil || errors.Is(refusal, syscall.EPIPE) {
		return p.lost()
	}
	return refusal
}

// socketPair makes sockets whose Close interrupts a Read, and that no other child inherits.
func socketPair() (near, far *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	for _, fd := range pair {
		syscall.CloseOnExec(fd)
		_ = syscall.SetNonblock(fd, true) // it cannot fail on an open socket
	}
	return os.NewFile(uintptr(pair[0]), "mrcat"), os.NewFile(uintptr(pair[1]), "mrcat"), nil
}
