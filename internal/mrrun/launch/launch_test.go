package launch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestParseHosts(t *testing.T) {
	hosts, err := ParseHosts(nil, "a, 4/user@b,:,2/ssh://c:2222,ssh://d,a")
	if want := []Host{{Name: "a"}, {Name: "user@b", Slots: 4}, {Name: ":"}, {Name: "ssh://c:2222", Slots: 2}, {Name: "ssh://d"}}; err != nil || !slices.Equal(hosts, want) {
		t.Errorf("got %v, %v", hosts, err)
	}
	for _, bad := range []string{"", "a,,b", "0/a", "x/a", "4/", "-oFoo", "2/-x", "a b", "$(id)"} {
		if _, err := ParseHosts(nil, bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func FuzzParseHosts(f *testing.F) {
	f.Add("a,4/user@b,:")
	f.Fuzz(func(t *testing.T, list string) {
		hosts, _ := ParseHosts(nil, list)
		for _, host := range hosts {
			if host.Name == "" || host.Name[0] == '-' || strings.ContainsAny(host.Name, " ;$") || host.Slots < 0 {
				t.Errorf("%q gave %+v", list, host)
			}
		}
	})
}

func TestSlurmNodes(t *testing.T) {
	if hosts, err := slurmNodes([]string{"a", "b", "c"}, "72(x2),36"); fmt.Sprint(hosts, err) != "[{a 72 true} {b 72 true} {c 36 true}] <nil>" {
		t.Errorf("got %v, %v", hosts, err)
	}
}

func FuzzSlurmNodes(f *testing.F) {
	for _, counts := range []string{"72(x2),36", "", "1", "2(x4)", "0(x3)"} {
		f.Add(counts)
	}
	f.Fuzz(func(t *testing.T, counts string) {
		hosts, err := slurmNodes([]string{"a", "b", "c"}, counts)
		if err == nil && (len(hosts) != 3 || slices.ContainsFunc(hosts, func(h Host) bool { return h.Slots < 1 })) {
			t.Errorf("%q gave %v", counts, hosts)
		}
	})
}
