package memory

import "testing"

func TestSizes(t *testing.T) {
	t.Setenv("SLURM_MEM_PER_NODE", "100")
	for text, want := range map[string]int64{"64M": 64 * MiB, "2g": 2 * GiB, "1.5GiB": 3 * GiB / 2, "10KB": 10 * KiB, "100b": 100, "100": 100 * KiB, "25%": 25 * MiB} {
		if got, err := ParseBudget(text); err != nil || got != want {
			t.Errorf("%s is %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "M", "0", "-1M", "1e3", "0x10", "inf", "1MM", "1i", "1 M", "9999999999T", "%"} {
		if got, err := ParseBudget(text); err == nil {
			t.Errorf("%q is %d", text, got)
		}
	}
	if got, _ := ParseSize("100"); got != 100 {
		t.Errorf("a bare size is %d", got)
	}
}

func FuzzSizesArePositiveOrRefused(f *testing.F) {
	for _, text := range []string{"1.5GiB", "0.0001K", "1048576T", "100.5%", "NaN"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := ParseBudget(text); (err == nil) != (got > 0) {
			t.Fatalf("%q is %d, %v", text, got, err)
		}
	})
}

func TestSlurmBoundsTheDefault(t *testing.T) {
	t.Setenv("SLURM_MEM_PER_NODE", "")
	t.Setenv("SLURM_MEM_PER_CPU", "50")
	t.Setenv("SLURM_CPUS_ON_NODE", "2")
	if got := DefaultBudget(); got != 25*MiB {
		t.Errorf("the default is %d", got)
	}
}

func TestThreadsArePaidFor(t *testing.T) {
	if got := (Resources{Budget: 64 * MiB, Threads: 64}).Fit(); got != (Resources{Budget: 48 * MiB, Threads: 7}) {
		t.Errorf("64 threads in 64 MiB: %+v", got)
	}
	if got := (Resources{Budget: KiB, Threads: 2}).Fit(); got != (Resources{Budget: KiB, Threads: 2}) {
		t.Errorf("2 threads in 1 KiB: %+v", got)
	}
}
