package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"

	"mrtools/internal/memory"
)

const chunkSize = 256 * memory.KiB

// parseChunks cuts a part after the ends of some element, parses the chunks side by side, and uses the results in order.
func parseChunks[T any](part io.Reader, element string, threads int, parse func(*chunk) T, use func(T) error) error {
	type job struct {
		chunk
		result T
		done   sync.WaitGroup
	}
	var jobs []*job
	var pending []byte
	opened := 0
	for ended := false; !ended || len(jobs) > 0; {
		if !ended && len(jobs) <= threads {
			text, rest, err := cutChunk(part, pending, element)
			pending, ended = rest, errors.Is(err, io.EOF)
			if err != nil && !ended {
				return err
			}
			j := &job{chunk: chunk{rest: text}}
			j.done.Go(func() {
				if !utf8.Valid(text) {
					j.fail("it is not UTF-8")
				}
				j.result = parse(&j.chunk)
			})
			jobs = append(jobs, j)
			continue
		}
		j := jobs[0]
		j.done.Wait()
		if j.err != nil {
			return j.err
		}
		if err := use(j.result); err != nil {
			return err
		}
		jobs, opened = jobs[1:], opened+j.opened
	}
	if opened != 0 {
		return damaged(errors.New("bad XML: an element is not closed"))
	}
	return nil
}

// cutChunk reads on from pending to the last end of an element that is near. With the last chunk comes io.EOF.
func cutChunk(part io.Reader, pending []byte, element string) (text, rest []byte, err error) {
	buffer := bytes.NewBuffer(append(make([]byte, 0, len(pending)+chunkSize+bytes.MinRead), pending...))
	for buffer.Len() < largestOther {
		n, err := buffer.ReadFrom(io.LimitReader(part, int64(max(chunkSize, buffer.Len()))))
		if err != nil {
			return nil, nil, damaged(err)
		} else if n == 0 {
			return buffer.Bytes(), nil, io.EOF
		}
		if end := lastEnd(buffer.Bytes(), element); end > 0 {
			return buffer.Bytes()[:end], buffer.Bytes()[end:], nil
		}
	}
	return nil, nil, fmt.Errorf("a row or a text is larger than the limit of %d MiB", largestOther/memory.MiB)
}

// lastEnd returns the offset after the last end tag of an element, or after its last empty one. That is 0 if there is none.
func lastEnd(text []byte, element string) int {
	for end := len(text); ; {
		start := bytes.LastIndexByte(text[:end], '<')
		if start < 0 {
			return 0
		}
		tag, _, isWhole := bytes.Cut(text[start+1:end], []byte(">"))
		name, _, _ := bytes.Cut(bytes.Trim(tag, "/"), []byte(" "))
		isEnd := bytes.HasPrefix(tag, []byte("/")) || bytes.HasSuffix(tag, []byte("/"))
		if isWhole && isEnd && string(name[bytes.IndexByte(name, ':')+1:]) == element {
			return start + len(tag) + len("<>")
		}
		end = start
	}
}
