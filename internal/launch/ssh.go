package launch

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/cpu"

	"mrtools/internal/shell"
)

// ssh reaches the hosts that the user lists.
type ssh struct {
	list    string // or @FILE
	command string // "" for ssh itself
	isBrief bool
}

func newSSH(options Options) Launcher { return ssh{options.Value, options.SSH, options.IsBrief} }

func (s ssh) Hosts() ([]Host, error) {
	path, inFile := strings.CutPrefix(s.list, "@")
	if !inFile {
		return parseHosts(nil, s.list)
	}
	hosts, err := readHosts(path)
	if err == nil && hosts == nil {
		err = fmt.Errorf("%s: no host is listed", path)
	}
	return hosts, err
}

func (s ssh) Shell(host Host) *exec.Cmd {
	args := []string{"-T", "-o", "BatchMode=yes", "-o", "RemoteCommand=none"}
	// ssh takes a port only in a URL, and an IPv6 address only outside one.
	at := parseAddress(host.Name)
	if at.port != "" {
		args = append(args, "-p", at.port)
	}
	args = append(args, at.user+at.host, "exec /bin/sh") // the login shell, whichever it is, sees only two words
	return s.with(append(s.fasterCiphers(args), args...))
}

// fasterCiphers returns the option that prefers AES-GCM, which processors compute several times as fast as ssh's
// first choice. It only changes the order of the ciphers that the user's configuration allows for the host.
func (s ssh) fasterCiphers(args []string) []string {
	const slow, fast = "chacha20-poly1305@openssh.com", "aes128-gcm@openssh.com"
	isOpenSSH := s.command == "" || strings.HasPrefix(s.command, "ssh ")
	if hasAES := cpu.X86.HasAES || cpu.ARM64.HasAES; !hasAES || !isOpenSSH || s.isBrief {
		return nil
	}
	for line := range strings.Lines(s.settings(args)) {
		if list, ok := strings.CutPrefix(strings.TrimSpace(line), "ciphers "); ok && strings.HasPrefix(list, slow) && strings.Contains(list, fast) {
			return []string{"-o", "Ciphers=" + fast + "," + strings.Replace(list, ","+fast, "", 1)}
		}
	}
	return nil
}

// settings returns what ssh makes of its configuration for a host, or nothing. The connection reports what is wrong.
func (s ssh) settings(args []string) string {
	const patience = 3 * time.Second // the configuration may run commands, and look up names
	var printed strings.Builder
	cmd := s.with(append([]string{"-G"}, args...))
	cmd.Stdout, cmd.WaitDelay = &printed, patience
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if group, err := shell.Start(ctx, cmd); err != nil || group.Wait() != nil {
		return ""
	}
	return printed.String()
}

func (s ssh) with(args []string) *exec.Cmd {
	if s.command == "" {
		return exec.Command("ssh", args...)
	}
	return exec.Command("bash", append([]string{"--norc", "-c", s.command + ` "$@"`, "bash"}, args...)...)
}

// Busy knows how it looks when an sshd is past its MaxStartups, as a jump host is when many hosts lie behind it:
// the connection is dropped before the greeting. A jump that fails for good ends likewise, but says why first.
func (ssh) Busy(stderr string) bool {
	dropped := regexp.MustCompile(`_exchange_identification|Connection (closed|reset) by|banner exchange`)
	forGood := regexp.MustCompile(`open failed|Permission denied|verification failed|Could not resolve|connect to host`)
	return dropped.MatchString(stderr) && !forGood.MatchString(stderr)
}

// Watch passes on the hosts whenever the file that lists them changes, until ctx ends.
// It returns at once if there is no such file.
func Watch(ctx context.Context, launcher Launcher, changed func([]Host, error)) {
	s, _ := launcher.(ssh)
	path, inFile := strings.CutPrefix(s.list, "@")
	seen, err := os.Stat(path)
	if !inFile || err != nil || !seen.Mode().IsRegular() {
		return
	}
	for ticks := time.Tick(500 * time.Millisecond); ctx.Err() == nil; <-ticks {
		now, err := os.Stat(path)
		if err != nil || now.ModTime().Equal(seen.ModTime()) && now.Size() == seen.Size() {
			continue
		}
		seen = now
		if hosts, err := readHosts(path); err != nil || hosts != nil { // an editor may have emptied it for a moment
			changed(hosts, err)
		}
	}
}
