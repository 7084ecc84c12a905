package driver

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mrtools/internal/cli"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/store"
)

// begin starts the journal, if there is one, before the first task. known says that tasks are all
// that the input will give, or that each will be matched by its own line.
func (d *driver) begin(tasks []job.Task, known bool) (err error) {
	if d.journal == nil {
		return nil
	}
	var fingerprint string
	if known {
		if fingerprint, err = d.fingerprint(tasks); err != nil {
			return err
		}
	}
	outputs, err := d.journal.begin(fingerprint, !d.writesParts())
	if err != nil {
		return err
	}
	if outputs != nil {
		d.outputs = outputs
	}
	d.journal.verify(outputs)
	return nil
}

// fingerprint sums up all that the tasks' output is known to depend on.
func (d *driver) fingerprint(tasks []job.Task) (string, error) {
	spec := d.Spec
	spec.ID, spec.Timeout = "", 0
	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%q %#v %q %s\n", cli.Version, spec, d.Leave, d.files.Hash())
	for _, path := range scripts(spec.Map, spec.Combine, spec.Reduce, spec.Each) {
		_ = store.ReadFile(path, func(script io.Reader) error { // one that cannot be read cannot have run
			_, err := io.Copy(digest, script)
			return err
		})
	}
	for i := range tasks {
		if err := d.plan.Identify(digest, &tasks[i]); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// scripts finds the scripts that commands name on this machine, shipped or not. Other files that they
// name are left out: those may be logs and markers, which the commands themselves change.
func scripts(commands ...string) (paths []string) {
	extensions := strings.Fields(".awk .bash .jl .jq .js .lua .php .pl .py .R .r .rb .sed .sh .sql")
	words := strings.FieldsFunc(strings.Join(commands, " "), func(r rune) bool { return strings.ContainsRune(" \t\n;|&()<>'\"`=", r) })
	for _, word := range words {
		if program, err := exec.LookPath(word); err == nil && (strings.Contains(word, "/") || isScript(program)) {
			paths = append(paths, program)
		} else if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && slices.Contains(extensions, filepath.Ext(word)) {
			paths = append(paths, word)
		}
	}
	return paths
}

func isScript(path string) bool {
	start := make([]byte, 2)
	err := store.ReadFile(path, func(r io.Reader) error { _, err := io.ReadFull(r, start); return err })
	return err == nil && string(start) == "#!"
}
