package filter

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/ulikunitz/xz"

	"mrtools/internal/clitest"
	"mrtools/internal/codec"
)

func compressWith(t testing.TB, command, content string) []byte {
	t.Helper()
	words := strings.Fields(command)
	clitest.Need(t, words[0])
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Stdin = strings.NewReader(content)
	packed, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return packed
}

func decompress(packed []byte, threads int) (string, error) {
	var content strings.Builder
	err := Decompress(&content, bytes.NewReader(packed), codec.Sniff(packed), threads)
	return content.String(), err
}

// mixedText has lines, a long run, and bytes that do not shrink.
func mixedText(lines int) string {
	var text bytes.Buffer
	for i := range lines {
		fmt.Fprintln(&text, i*i)
	}
	noise := make([]byte, 2*lines)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return text.String() + strings.Repeat("x", 20*lines) + string(noise)
}

func TestBlocksComeInOrder(t *testing.T) {
	content := mixedText(60_000)
	for _, command := range []string{"bzip2 -1", "bzip2 -9", "xz -0", "xz -0 -T2 --block-size=99999", "xz -T1 -0 --block-size=99999 --check=crc32", "xz --x86 --lzma2=preset=0"} {
		packed := bytes.Repeat(compressWith(t, command, content), 2)
		for _, threads := range []int{1, 3} {
			if got, err := decompress(packed, threads); err != nil || got != content+content {
				t.Errorf("%s, %d threads: got %d bytes and %v", command, threads, len(got), err)
			}
		}
	}
}

func TestEveryFlippedBitIsHarmlessOrAnError(t *testing.T) {
	content := mixedText(12)
	for _, command := range []string{"bzip2 -1", "xz -0 -T2 --block-size=200", "xz -0 -T1 --block-size=200"} {
		packed := bytes.Repeat(compressWith(t, command, content), 2)
		for at := codec.MagicSize; at < len(packed); at++ {
			damaged := bytes.Clone(packed)
			damaged[at] ^= 1 << (at % 8)
			if got, err := decompress(damaged, 2); err == nil && got != content+content {
				t.Errorf("%s, byte %d: got %d bytes and no error", command, at, len(got))
			}
		}
	}
}

// A block lists the bytes that it uses as 16 bits for each group of 16, so the choice of bytes can spell a mark.
func TestAMarkInsideABzip2Block(t *testing.T) {
	for _, mark := range []uint64{blockMark, endMark} {
		var content []byte
		for bit := range markBits {
			if mark>>(markBits-1-bit)&1 != 0 {
				content = append(content, byte(' '+bit))
			}
		}
		packed := compressWith(t, "bzip2", string(content))
		pieces := 0
		if err := cutAtMarks(bufio.NewReader(bytes.NewReader(packed)), func(bitString, bool) error { pieces++; return nil }); err != nil || pieces != 4 {
			t.Fatalf("%d pieces, %v; want the header, two of the block, and the end", pieces, err)
		}
		if got, err := decompress(packed, 2); err != nil || got != string(content) {
			t.Errorf("got %q and %v", got, err)
		}
	}
}

// Whatever is accepted has the content that one decoder finds, if that accepts it too.
func FuzzBlocks(f *testing.F) {
	for _, command := range []string{"bzip2 -1", "xz -0 -T2 --block-size=200", "xz -0 -T1"} {
		f.Add(compressWith(f, command, mixedText(12)))
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		var whole io.Reader
		var err error
		switch codec.Sniff(packed) {
		case codec.Bzip2:
			whole = bzip2.NewReader(bytes.NewReader(packed))
		case codec.Xz:
			whole, err = xz.NewReader(bytes.NewReader(packed))
		default:
			return
		}
		got, fault := decompress(packed, 2)
		if err != nil || fault != nil {
			return
		}
		if want, err := io.ReadAll(whole); err == nil && got != string(want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
