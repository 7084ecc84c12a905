package launch

import (
	"slices"
	"testing"

	"golang.org/x/sys/cpu"

	"mrtools/internal/clitest"
)

// ssh -G connects to nothing.
func TestOnlyCiphersThatTheUserAllowsAreAskedFor(t *testing.T) {
	clitest.Need(t, "ssh")
	if !cpu.X86.HasAES && !cpu.ARM64.HasAES {
		t.Skip("AES is slow here")
	}
	const chacha, gcm = "chacha20-poly1305@openssh.com", "aes128-gcm@openssh.com"
	for config, want := range map[string][]string{
		"Ciphers " + chacha + ",aes256-ctr," + gcm: {"-o", "Ciphers=" + gcm + "," + chacha + ",aes256-ctr"},
		"Ciphers " + chacha + ",aes256-ctr":        nil,
		"Ciphers aes256-ctr," + chacha + "," + gcm: nil,
		`Match exec "sleep 600"`:                   nil,
	} {
		launcher := ssh{command: "ssh -F " + clitest.TempFile(t, config+"\n")}
		if got := launcher.fasterCiphers([]string{"localhost"}); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", config, got, want)
		}
	}
}
