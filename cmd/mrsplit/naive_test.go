package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/clitest"
)

func randomRows(r *rand.Rand) (rows []string, size int) {
	for range 1 + r.IntN(1<<r.IntN(17)) {
		length := r.IntN(60)
		if r.IntN(20_000) == 0 {
			length = 700_000
		}
		rows = append(rows, fmt.Sprintf("%d\t%s\t%d\n", r.IntN(100), strings.Repeat("x", length), r.IntN(3)))
		size += len(rows[len(rows)-1])
	}
	return rows, size
}

// storedParts returns the bytes of the parts that mrsplit writes.
func storedParts(t *testing.T, stdin string, args ...string) (parts []string) {
	t.Helper()
	dir := t.TempDir()
	clitest.Output(t, stdin, "mrsplit", append(args, "-d", dir)...)
	paths, _ := filepath.Glob(filepath.Join(dir, "part-*"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		parts = append(parts, string(data))
	}
	return parts
}

func TestEachLineIsInItsPart(t *testing.T) {
	clitest.ForSeeds(t, 16, func(t *testing.T, r *rand.Rand) {
		rows, size := randomRows(r)
		text, n := strings.Join(rows, ""), 1+r.IntN(9)
		file, lines, most := clitest.TempFile(t, text), 1+len(rows)/n, 1+size/n
		filled, used := 0, 0
		for option, partOf := range map[string]func(i, offset int) int{
			"-l " + strconv.Itoa(lines): func(i, _ int) int { return i / lines },
			"-n " + strconv.Itoa(n):     func(_, offset int) int { return offset * n / size },
			"-n " + strconv.Itoa(n) + " -k 3,1": func(i, _ int) int {
				fields := strings.Split(strings.TrimSpace(rows[i]), "\t")
				return int(xxhash.Sum64String(fields[2]+"\t"+fields[0]) % uint64(n))
			},
			"-C " + strconv.Itoa(most): func(i, _ int) int {
				if used > 0 && used+len(rows[i]) > most {
					filled, used = filled+1, 0
				}
				used += len(rows[i])
				return filled
			},
		} {
			grouped, offset := map[int][]string{}, 0
			for i, row := range rows {
				part := partOf(i, offset)
				grouped[part], offset = append(grouped[part], row), offset+len(row)
			}
			want := make([]string, len(grouped))
			if strings.HasPrefix(option, "-n") {
				want = make([]string, n)
			}
			for part := range want {
				want[part] = strings.Join(grouped[part], "")
			}
			args := strings.Fields(option)
			if !slices.Equal(storedParts(t, text, args...), want) || !slices.Equal(storedParts(t, "", append(args, file)...), want) {
				t.Errorf("%s: wrong parts of %d lines", option, len(rows))
			}
		}
	})
}

func TestCompressedPartsDoNotDependOnHowInputArrives(t *testing.T) {
	var text strings.Builder
	for i := range 400_000 {
		fmt.Fprintln(&text, i*i)
	}
	file := clitest.TempFile(t, text.String())
	for _, codec := range []string{"gzip", "zstd"} {
		args := []string{"-n2", "-k1", "--compress", codec}
		if !slices.Equal(storedParts(t, text.String(), append(args, "-P1")...), storedParts(t, "", append(args, "-P4", file)...)) {
			t.Errorf("%s parts differ", codec)
		}
	}
}
