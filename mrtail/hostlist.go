package mrtail

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/launch"
	"mrtools/internal/sealed"
)

// everyHost starts an operand that stands for the files of each host.
const everyHost = "*:"

func (c Config) usesWorkers() bool { return c.Hosts != "" || c.Map != "" }

func (c Config) launcher() launch.Launcher {
	if c.Hosts == "" {
		return launch.New(launch.Options{})
	}
	return launch.New(launch.Options{Launcher: "hosts", Value: c.Hosts, SSH: c.SSH})
}

// sourcesByHost returns what each host is to read. If an operand is wrong, it returns the others' all the same.
func (c Config) sourcesByHost(listed []string) (sources map[string][]string, err error) {
	sources = map[string][]string{}
	for _, operand := range c.Sources {
		hosts, glob := []string{launch.Local}, operand
		if rest, isEverywhere := strings.CutPrefix(operand, everyHost); isEverywhere && c.Hosts != "" {
			hosts, glob = listed, rest
		} else if c.Hosts != "" {
			host, rest, cutErr := launch.CutOperand(operand, listed)
			err = errors.Join(err, cutErr)
			if cutErr != nil {
				continue
			} else if host != "" {
				hosts, glob = []string{host}, rest
			}
		}
		if glob == "" {
			err = errors.Join(err, hint.Errorf("name a file or a glob after the colon", "%s names no file", operand))
		}
		for _, host := range hosts {
			sources[host] = append(sources[host], glob)
		}
	}
	return sources, err
}

// relist makes the fleet that of a list. A host that leaves it keeps its place, in case it is listed again.
func (f *fleet) relist(listed []launch.Host) error {
	var names []string
	for _, h := range listed {
		names = append(names, h.Name)
	}
	sources, err := f.sourcesByHost(names)
	if !slices.Contains(names, launch.Local) {
		names = append([]string{launch.Local}, names...)
	}
	earlier := f.hosts
	f.hosts = nil
	for _, name := range names {
		at := slices.IndexFunc(earlier, func(h *host) bool { return h.name == name })
		stored := f.stored[sealed.Text(name)]
		switch {
		case at >= 0 && sources[name] != nil:
			f.hosts, earlier = append(f.hosts, earlier[at]), slices.Delete(earlier, at, at+1)
		case sources[name] != nil, len(f.Sources) == 0 && !stored.Place.Position.Since.IsZero():
			f.hosts = append(f.hosts, &host{hostPlace: stored, name: name, sources: sources[name], refused: map[sealed.Text]notice{}})
		}
	}
	for _, h := range earlier {
		f.stored[sealed.Text(h.name)] = h.hostPlace
		if !h.isAsked {
			h.leave()
		}
	}
	return err
}

func (h *host) leave() {
	if h.conn != nil {
		go h.hangUp()
	}
}

// judgeAbsent makes a fault of an operand that stands for no file, unless it is for every host and another has one.
func (f *fleet) judgeAbsent() {
	lacks := func(h *host, glob string) bool {
		return h.failures > 0 || !slices.Contains(h.sources, glob) || slices.ContainsFunc(h.absent, func(n notice) bool { return n.About == glob })
	}
	for _, h := range f.hosts {
		for _, absent := range h.absent {
			isElsewhere := slices.ContainsFunc(f.hosts, func(other *host) bool { return !lacks(other, absent.About) })
			if isElsewhere && slices.Contains(f.Sources, everyHost+absent.About) {
				f.Read.Warn(h.describe(absent))
			} else {
				h.faults = append(h.faults, absent)
			}
		}
	}
	for _, h := range f.hosts {
		h.absent = nil
	}
}

// moveHeld puts the records that are held back where they will be looked for: under -m with their hosts, and
// otherwise here. An earlier run may have had the other way.
func (p *place) moveHeld(toHosts bool) {
	for name, h := range p.Hosts {
		if !toHosts && h.Place.Held != nil {
			maps.Copy(h.Place.Held, p.Held)
			p.Held, h.Place.Held = h.Place.Held, nil
			p.Hosts[name] = h
		}
	}
	for source, record := range p.Held {
		if !toHosts || strings.HasSuffix(string(source), mappedName) {
			continue
		}
		name := sealed.Text(launch.Local)
		for host := range p.Hosts {
			if strings.HasPrefix(string(source), string(host)+":") && len(host) >= len(name) {
				name = host
			}
		}
		h := p.Hosts[name]
		h.Place.Held = withEntry(h.Place.Held, source, record)
		p.Hosts = withEntry(p.Hosts, name, h)
		delete(p.Held, source)
	}
}

func withEntry[V any](m map[sealed.Text]V, key sealed.Text, value V) map[sealed.Text]V {
	if m == nil {
		m = map[sealed.Text]V{}
	}
	m[key] = value
	return m
}
