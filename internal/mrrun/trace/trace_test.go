package trace

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// busySlots returns the attempts of two hosts that keep three slots each at work, in random order.
func busySlots(perSlot int) (spans []Span) {
	rng := rand.New(rand.NewPCG(1, 2))
	for slot := range 6 {
		var now time.Duration
		for range perSlot {
			span := Span{Host: fmt.Sprint("h", slot%2), Task: fmt.Sprint("map-", len(spans)), Phase: "map", Status: "0", Start: now}
			now += time.Second + time.Duration(rng.Int64N(1e9))
			span.End = now
			spans = append(spans, span)
		}
	}
	rng.Shuffle(len(spans), func(i, j int) { spans[i], spans[j] = spans[j], spans[i] })
	return spans
}

func written(t *testing.T, svg bool, spans []Span) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, svg, spans); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestEachSlotIsALaneWithNoOverlap(t *testing.T) {
	var file struct{ TraceEvents []event }
	if err := json.Unmarshal(written(t, false, busySlots(50)), &file); err != nil {
		t.Fatal(err)
	}
	ends, tasks := map[[2]int]int64{}, map[string]bool{}
	for _, e := range file.TraceEvents {
		if slot := [2]int{e.Process, e.Thread}; e.Type == "X" {
			if e.Start < ends[slot] {
				t.Errorf("%s starts before the last task of its lane has ended", e.Name)
			}
			ends[slot], tasks[e.Name] = e.Start+e.Duration, true
		}
	}
	if len(ends) != 6 || len(tasks) != 300 {
		t.Errorf("%d tasks in %d lanes", len(tasks), len(ends))
	}
}

func TestPictureIsSmallAndWellFormed(t *testing.T) {
	failed := Span{Host: "<&>", Task: "1", Phase: "task", Input: "</title>\x00\xff", Status: "3", Start: time.Second, End: time.Second}
	for _, spans := range [][]Span{nil, {failed}, append(busySlots(20_000), failed)} {
		svg := written(t, true, spans)
		var picture struct {
			Titles []string `xml:"rect>title"`
		}
		if err := xml.Unmarshal(svg, &picture); err != nil || len(svg) > 2<<20 {
			t.Fatalf("%d bytes for %d attempts: %v", len(svg), len(spans), err)
		}
		if shown := strings.Contains(strings.Join(picture.Titles, "\n"), "status 3"); shown != (spans != nil) {
			t.Errorf("among %d attempts, the failure is shown: %v", len(spans), shown)
		}
	}
}
