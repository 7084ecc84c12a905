package launch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestParseHosts(t *testing.T) {
	hosts, err := parseHosts(nil, "a, 4/user@b,:,2/ssh://c:2222,ssh://d,a")
	if want := []Host{{Name: "a"}, {Name: "user@b", Slots: 4}, {Name: ":"}, {Name: "ssh://c:2222", Slots: 2}, {Name: "ssh://d"}}; err != nil || !slices.Equal(hosts, want) {
		t.Errorf("got %v, %v", hosts, err)
	}
	for _, bad := range []string{"", "a,,b", "0/a", "x/a", "4/", "-oFoo", "2/-x", "a b", "$(id)", "ssh://-oFoo", "[-x]:22", "ssh://%2dx@a", "a@"} {
		if _, err := parseHosts(nil, bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func FuzzParseHosts(f *testing.F) {
	f.Add("a,4/user@b,:")
	f.Fuzz(func(t *testing.T, list string) {
		hosts, _ := parseHosts(nil, list)
		for _, host := range hosts {
			if host.Name == "" || host.Name[0] == '-' || strings.ContainsAny(host.Name, " ;$") || host.Slots < 0 {
				t.Errorf("%q gave %+v", list, host)
			}
		}
	})
}

func TestSlurmNodes(t *testing.T) {
	if hosts, err := slurmNodes([]string{"a", "b", "c"}, "72(x2),36"); fmt.Sprint(hosts, err) != "[{a 0 72} {b 0 72} {c 0 36}] <nil>" {
		t.Errorf("got %v, %v", hosts, err)
	}
}

func FuzzSlurmNodes(f *testing.F) {
	for _, counts := range []string{"72(x2),36", "", "1", "2(x4)", "0(x3)"} {
		f.Add(counts)
	}
	f.Fuzz(func(t *testing.T, counts string) {
		hosts, err := slurmNodes([]string{"a", "b", "c"}, counts)
		if err == nil && (len(hosts) != 3 || slices.ContainsFunc(hosts, func(h Host) bool { return h.CPUs < 1 })) {
			t.Errorf("%q gave %v", counts, hosts)
		}
	})
}

func TestSSHGetsPortsAndAddressesAsItTakesThem(t *testing.T) {
	for name, want := range map[string]string{
		"a": "a", "me@a": "me@a", "a:2222": "-p 2222 a", "ssh://me%40corp@a:2222/": "-p 2222 me@corp@a",
		"fd00::1": "fd00::1", "me@[fd00::1]": "me@fd00::1", "ssh://[fd00::1]:2222": "-p 2222 fd00::1",
	} {
		if got := strings.Join(New(Options{}).Shell(Host{Name: name}).Args, " "); !strings.HasSuffix(got, "none "+want+" exec /bin/sh") {
			t.Errorf("%s gave %s", name, got)
		}
	}
}

func TestCutOperand(t *testing.T) {
	hosts := []string{":", "me@a", "b", "b:2222", "ssh://c:2201", "c:2202", "fd00::1", "me@[fd00::2]:22"}
	for operand, want := range map[string]string{
		"::x": ": x", "a:x:y": "me@a x:y", "me@a:": "me@a ", "b:x": "b x", "b:2222:x": "b:2222 x",
		"c:2201:/x": "ssh://c:2201 /x", "ssh://c:2201:x": "ssh://c:2201 x", "c:x": "c could be ssh://c:2201 or c:2202",
		"[fd00::1]:x": "fd00::1 x", "fd00::1:x": "fd00::1 x", "[fd00::2]:x": "me@[fd00::2]:22 x", "[fd00::2]:22:x": "me@[fd00::2]:22 x",
		"[fd00::3]:x": "[fd00::3] is not one of the job's hosts", "d:x": "d is not one of the job's hosts",
		"x": " ", "./a:x": " ", ":x": " ",
	} {
		host, glob, err := CutOperand(operand, hosts)
		got := host + " " + glob
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gave %q, want %q", operand, got, want)
		}
	}
}
