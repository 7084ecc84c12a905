package codec_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"mrtools/internal/clitest"
	"mrtools/internal/codec"
)

var programs = map[codec.Codec][]string{
	codec.Gzip:  {"gzip"},
	codec.Zstd:  {"zstd"},
	codec.Bzip2: {"bzip2", "bzip2 -1"},
	codec.Xz:    {"xz -0", "xz -0 --block-size=100 --check=none", "xz -0 -T2 --block-size=200 --check=sha256"},
	codec.Lz4:   {"lz4", "lz4 -BD -BX --no-frame-crc"},
}

// useMrcat lets this process find the built mrcat.
func useMrcat(t *testing.T) {
	t.Helper()
	t.Setenv("PATH", clitest.Bin(t)+":"+os.Getenv("PATH"))
}

func forPrograms(t *testing.T, test func(t *testing.T, c codec.Codec, run func(options, stdin string) string)) {
	t.Helper()
	useMrcat(t)
	for c, commands := range programs {
		for _, command := range commands {
			t.Run(command, func(t *testing.T) {
				clitest.Need(t, strings.Fields(command)[0])
				test(t, c, func(options, stdin string) string {
					words := strings.Fields(command + " " + options)
					return clitest.Output(t, stdin, words[0], words[1:]...)
				})
			})
		}
	}
}

func numbers(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintln(&text, i*i)
	}
	return text.String()
}

func decompress(c codec.Codec, compressed io.Reader) (string, error) {
	r, err := c.DecompressOn(2, compressed)
	if err != nil {
		return "", err
	}
	defer r.Close()
	content, err := io.ReadAll(r)
	return string(content), err
}

func TestAllMembersAreReadAndEveryCutIsAnError(t *testing.T) {
	forPrograms(t, func(t *testing.T, c codec.Codec, run func(string, string) string) {
		var packed, want string
		whole := map[int]string{}
		for _, content := range []string{numbers(100), "", "last\n"} {
			member := run("-c", content)
			if got := codec.Sniff([]byte(member)); got != c {
				t.Fatalf("it is taken for %q", got)
			}
			packed, want = packed+member, want+content
			whole[len(packed)] = want
		}
		for size := 1; size <= len(packed); size++ {
			got, err := decompress(c, strings.NewReader(packed[:size]))
			if want, isWhole := whole[size]; isWhole != (err == nil) || isWhole && got != want {
				t.Errorf("%d of %d bytes: got %d bytes and %v", size, len(packed), len(got), err)
			}
		}
		if _, err := decompress(c, strings.NewReader(packed+"and then some plain text\n")); err == nil {
			t.Error("text after the last member is lost in silence")
		}
	})
}

func TestOtherProgramsReadWhatIsWritten(t *testing.T) {
	forPrograms(t, func(t *testing.T, c codec.Codec, run func(string, string) string) {
		for _, content := range []string{"", strings.Repeat(numbers(1000), 200)} {
			var packed bytes.Buffer
			err := c.Compress(&packed, 2, func(w io.Writer) error {
				_, err := io.WriteString(w, content)
				return err
			})
			if (err != nil) != (c == codec.Bzip2) {
				t.Fatal(err)
			} else if err == nil && run("-dc", packed.String()) != content {
				t.Errorf("%d bytes came back changed", len(content))
			}
		}
	})
}

func TestZerosMayPadTheEnd(t *testing.T) {
	useMrcat(t)
	for _, c := range []codec.Codec{codec.Gzip, codec.Xz} {
		for _, zeros := range []int{4, 512, 200_000} {
			padded := clitest.Output(t, "a\n", string(c), "-1") + strings.Repeat("\x00", zeros)
			if got, err := decompress(c, strings.NewReader(padded)); got != "a\n" || err != nil {
				t.Errorf("%s, %d zeros: got %q and %v", c, zeros, got, err)
			}
			if _, err := decompress(c, strings.NewReader(padded+"b\n")); err == nil {
				t.Errorf("%s, %d zeros: the text after them is lost in silence", c, zeros)
			}
		}
	}
}

func TestTextIsNotTakenForABinaryFormat(t *testing.T) {
	for _, text := range []string{"PAR1\t7\n", "PAR1\n", "BZh9 is a word\n", "BZh9\n", "PK\tname\n", "ORC\n", "ORCAS\x00", "Obj\t1\n",
		"12345678DUCK\n", "SEQ\n", "7z\n", "%PDF\n", strings.Repeat("m", 257) + "ustard\n", ""} {
		if c, err := codec.Sniff([]byte(text)), codec.Refuse("in", []byte(text)); c != codec.Plain || err != nil {
			t.Errorf("%q: %q, %v", text, c, err)
		}
	}
}
