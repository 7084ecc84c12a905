package driver

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"mrtools/internal/mrrun/launch"
)

func (d *driver) listHosts() (hosts []launch.Host, err error) {
	path, inFile := strings.CutPrefix(d.Hosts, "@")
	switch {
	case d.Spark != "":
		return nil, nil
	case d.Slurm:
		return launch.SlurmHosts()
	case !inFile:
		return launch.ParseHosts(nil, cmp.Or(d.Hosts, launch.Local))
	}
	if hosts, err = launch.ReadHosts(path); err == nil && hosts == nil {
		err = fmt.Errorf("%s: no host is listed", path)
	}
	return hosts, err
}

// watchHostsFile lets hosts join and retire when the file of --hosts changes.
func (d *driver) watchHostsFile() {
	path, inFile := strings.CutPrefix(d.Hosts, "@")
	seen, err := os.Stat(path)
	if !inFile || err != nil || !seen.Mode().IsRegular() {
		return
	}
	for ticks := time.Tick(500 * time.Millisecond); d.ctx.Err() == nil; <-ticks {
		now, err := os.Stat(path)
		if err != nil || now.ModTime().Equal(seen.ModTime()) && now.Size() == seen.Size() {
			continue
		}
		seen = now
		if listed, err := launch.ReadHosts(path); err != nil {
			d.report.warn(err)
		} else if listed != nil { // an editor may have emptied it for a moment
			d.post(func() error { d.relist(listed); return nil })
		}
	}
}

func (d *driver) relist(listed []launch.Host) {
	for _, h := range d.hosts {
		if h.link != nil && !h.Lost() {
			d.scheduler.Retire(h.Host)
		}
	}
	for _, where := range listed {
		if h := d.hostNamed(where.Name); h == nil || h.Lost() {
			d.addHost(where)
		} else if h.link != nil {
			d.scheduler.Join(h.Host, cmp.Or(where.Slots, h.Slots))
		}
	}
}
