package collect

import (
	"testing"

	"mrtools/internal/aggregate"
	"mrtools/internal/expr"
	"mrtools/internal/memory"
)

func TestRepeatedNumbersAreCounted(t *testing.T) {
	specs, _ := aggregate.ParseSpecs("p25:1,median:1")
	plan, _ := aggregate.NewPlan(specs, aggregate.Keys{Separator: '\t'})
	collector := NewCollector(plan, memory.Resources{Budget: memory.GiB, Threads: 1, TempDir: t.TempDir()}, 1)
	defer collector.Close()
	batch := aggregate.Batch{Keys: randomTexts(400, func() string { return "" }), Numbers: []expr.Numbers{{Bound: 400}}, Rows: make([]uint32, 400)}
	for i := range int64(400) {
		batch.Numbers[0].Units = append(batch.Numbers[0].Units, i-100)
	}
	table := collector.NewTable()
	for range 500 {
		if err := table.Add(&batch); err != nil {
			t.Fatal(err)
		}
	}
	if !table.values.unsorted[0].counted {
		t.Error("the numbers were kept one by one")
	}
	var row string
	err := collector.Drain(aggregate.Rows(plan, aggregate.RowFormat{}, func(text []byte) error {
		row += string(text)
		return nil
	}))
	if err != nil || row != "-0.25\t99.5\n" {
		t.Errorf("got %q, %v", row, err)
	}
}
