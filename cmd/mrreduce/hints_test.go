package main

import (
	"regexp"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

// Each command fails. What its hint says, put in the place of HINT in the second, gives the right answer.
func TestHintsLeadToTheRightAnswer(t *testing.T) {
	for _, c := range []struct{ input, command, hint, followed, want string }{
		{"at\n1\n9:5\n", "mrreduce -H -a sum:at", `(--skip-bad)`, "mrreduce -H -a sum:at HINT", "at_sum\n1\n"},
		{"10:30\n09:45\n", "mrreduce -a min:1", `use (\S+)`, "mrreduce -a HINT", "09:45\n"},
		{"at\n2026-03-01T09:00+02:00\n1772352000\n", "mrreduce -H -a max:at", `take (\S+)`, "mrreduce -H -a 'last=max:(HINT)'", "last\n1772352000\n"},
		{"31/12/2025\n02/03/2026\n", "mrreduce -a max:1", `use (.*)`, "mrreduce HINT", "1772409600\n"},
		{"NA\t1\n5\t2\n", "mrreduce -a count,sum:1,sum:2", `(--null \S+)`, "mrreduce -a count,sum:1,sum:2 HINT", "2\t5\t3\n"},
		{"a\tb\n4\t1\n\\N\t2\n", "mrreduce -H -a mean:a,sum:b", `(--null \S+)`, "mrreduce -H -a mean:a,sum:b HINT", "a_mean\tb_sum\n4\t3\n"},
		{"k,n\n\"7\",1\n7,2\n", "mrreduce -H -t, -k k", `(--csv|--from csv)`, "mrreduce -H -k k HINT --to csv", "k,count\n7,2\n"},
		{"a,\"x\"\na,x\n", "mrreduce -t, -k1 -a distinct:2 --skip-bad", `(--csv|--from csv)`, "mrreduce -k1 -a distinct:2 HINT", "a\t1\n"},
		{"202603\n", "mrreduce --time 1 --window 1mo --skip-bad", `give (.*) for dates`, "mrreduce --time 1 --window 1mo HINT", "2026-03-01T00:00:00Z\t1\n"},
		{"NA\n2026-03-01\n", "mrreduce --time 1 --window 1y", `(--skip-bad)$`, "mrreduce --time 1 --window 1y HINT", "2026-01-01T00:00:00Z\t1\n"},
		{"31.12.2025\t23:00\n", "mrreduce --time 1,2 --window 1h", `give (.*)`, "mrreduce --time 1,2 --window 1h HINT", "2025-12-31T23:00:00Z\t1\n"},
		{"2025-12-31\n", "mrreduce --time 1 --window 1y --time-format %d/%m/%Y", `give (.*)`, "mrreduce --time 1 --window 1y HINT", "2025-01-01T00:00:00Z\t1\n"},
		{"b\na\nb\n", "mrreduce --sorted -k1", `with: (.*)`, "HINT | mrreduce --sorted -k1", "a\t1\nb\t2\n"},
		{"1\t2\t3\t4\n", "mrreduce -a sum:2- --partial", `as in (\S+)`, "mrreduce -a HINT --partial | mrreduce -a HINT --merge", "2\t3\t4\n"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			failed := clitest.Run(t, clitest.Command(t, "bash", "-c", c.command), c.input)
			_, remedy, _ := strings.Cut(strings.TrimSpace(failed.Stderr), "\nhint: ")
			found := regexp.MustCompile(c.hint).FindStringSubmatch(remedy)
			if failed.Status != 2 || found == nil {
				t.Fatalf("exit status %d: %s", failed.Status, failed.Stderr)
			}
			followed := clitest.Run(t, clitest.Command(t, "bash", "-c", strings.ReplaceAll(c.followed, "HINT", found[1])), c.input)
			if followed.Status != 0 || followed.Stdout != c.want {
				t.Errorf("%s leads to %q, %s", remedy, followed.Stdout, followed.Stderr)
			}
		})
	}
}
