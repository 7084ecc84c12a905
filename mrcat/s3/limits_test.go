package s3

import (
	"io"
	"strings"
	"testing"
	"time"
)

func TestPartsAddUpToTheLargestObject(t *testing.T) {
	var total int64
	for number := 1; number <= mostParts; number++ {
		size := growingPartSize(number)
		if size > 5<<30 || total < 30<<30 && size != rangeSize {
			t.Fatalf("part %d has %d bytes, after %d", number, size, total)
		}
		total += size
	}
	if total < 5<<40 {
		t.Errorf("the parts hold %d bytes", total)
	}
}

func TestALargePartIsStagedInAFile(t *testing.T) {
	text := strings.Repeat("0123456", rangeSize/3)
	content, got := strings.NewReader(text), ""
	for _, want := range []int{2 * rangeSize, len(text) - 2*rangeSize, 0} {
		body, err := readPart(content, 2*rangeSize)
		if err != nil {
			t.Fatal(err)
		}
		data, err := io.ReadAll(body)
		if err != nil || len(data) != want {
			t.Fatalf("got %d bytes and %v, want %d", len(data), err, want)
		}
		got += string(data)
		body.release()
	}
	if got != text {
		t.Error("the parts differ from the content")
	}
}

func TestRetriesOutlastHalfAMinute(t *testing.T) {
	var total time.Duration
	for attempt := 1; attempt < defaultAttempts; attempt++ {
		delay, _ := backoff(attempt, nil)
		total += delay
	}
	const withoutJitter = 51 * time.Second
	if total < withoutJitter || total > withoutJitter*5/4 {
		t.Errorf("they take %v", total)
	}
}

func TestADirectoryBucketGetsNoMD5AndWholePrefixes(t *testing.T) {
	express, plain := place{"b--use1-az4--x-s3", "d/"}, place{"b", "d/"}
	if express.prefix("part-") != "d/" || plain.prefix("part-") != "d/part-" {
		t.Error(express.prefix("part-"), plain.prefix("part-"))
	}
	if sums, err := checksumsFor(express, inMemory([]byte("123456789"))); err != nil || sums.md5 != nil || *sums.crc32 != "y/Q5Jg==" {
		t.Error(sums, err)
	}
}
