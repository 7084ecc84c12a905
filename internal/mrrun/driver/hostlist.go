package driver

import (
	"cmp"

	"mrtools/internal/mrrun/launch"
)

// watchHostsFile lets hosts join and retire when the file of --hosts changes.
func (d *driver) watchHostsFile() {
	launch.Watch(d.ctx, d.launcher.Launcher, func(listed []launch.Host, err error) {
		if err != nil {
			d.report.warn(err)
		} else {
			d.post(func() error { d.relist(listed); return nil })
		}
	})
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
