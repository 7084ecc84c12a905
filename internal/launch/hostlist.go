package launch

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// maxSlots is far beyond any host, and keeps a typing error from starting a million processes.
const maxSlots = 10_000

// parseHosts reads a list such as a,4/user@b,: and adds it to hosts.
func parseHosts(hosts []Host, list string) ([]Host, error) {
	for item := range strings.SplitSeq(list, ",") {
		host := Host{Name: strings.TrimSpace(item)}
		if count, name, ok := strings.Cut(host.Name, "/"); ok && !strings.HasPrefix(host.Name, "ssh://") {
			var err error
			if host.Slots, err = strconv.Atoi(count); err != nil || host.Slots < 1 || host.Slots > maxSlots {
				return nil, fmt.Errorf("bad host %q: want from 1 to %d slots before the /", item, maxSlots)
			}
			host.Name = name
		}
		// ssh passes the name to a ProxyCommand's shell, and would take a leading - for an option.
		at := parseAddress(host.Name)
		if at.host == "" || at.host[0] == '-' || strings.HasPrefix(at.user, "-") || strings.ContainsAny(at.user+at.host+at.port, " \t\r\n'\"`$\\;&|<>(){}*?\x00") {
			return nil, fmt.Errorf("bad host %q: want [SLOTS/][USER@]HOST[:PORT], or : for this machine", item)
		}
		if !slices.ContainsFunc(hosts, func(other Host) bool { return other.Name == host.Name }) {
			hosts = append(hosts, host)
		}
	}
	return hosts, nil
}

// readHosts reads a file of hosts, with # comments.
func readHosts(path string) (hosts []Host, err error) {
	reader, err := input.Open([]string{path}, input.Options{Format: record.TSV})
	if err != nil {
		return nil, err
	}
	defer reader.Close() //nolint:errcheck // it fails only for mapped files
	err = pipeline.Each(reader, 1, func(block *record.Block) (err error) {
		for row, line := range strings.Split(string(block.Data), "\n") {
			if line, _, _ = strings.Cut(line, "#"); strings.TrimSpace(line) != "" {
				if hosts, err = parseHosts(hosts, line); err != nil {
					return block.At(row, err)
				}
			}
		}
		return nil
	})
	return hosts, err
}

// address is the parts of a host's name, [ssh://][USER@]HOST[:PORT]. An IPv6 address needs brackets only before a port.
type address struct {
	user       string // with its @
	host, port string
}

func parseAddress(name string) address {
	if rest, isURL := strings.CutPrefix(name, "ssh://"); isURL {
		name, _ = url.PathUnescape(strings.TrimSuffix(rest, "/")) // a bad escape leaves no host
	}
	afterUser := strings.LastIndexByte(name, '@') + 1
	at := address{user: name[:afterUser], host: strings.Trim(name[afterUser:], "[]")}
	if host, port, err := net.SplitHostPort(name[afterUser:]); err == nil && port != "" {
		at.host, at.port = host, port
	}
	return at
}

// shortNames are the ways to name a host without all of its parts.
func (a address) shortNames() (names []string) {
	for _, host := range []string{a.host, "[" + a.host + "]"} {
		names = append(names, host, a.user+host)
		if a.port != "" {
			names = append(names, host+":"+a.port, a.user+host+":"+a.port)
		}
	}
	return names
}

// CutOperand reads HOST:GLOB, where HOST is one of the job's hosts, with or without its user and port.
// Colons may be part of either, so the longest name that fits is taken. host is "" if the operand has another form.
func CutOperand(operand string, hosts []string) (host, glob string, err error) {
	for end := len(operand) - 1; end > 0; end-- {
		if operand[end] != ':' {
			continue
		}
		name := operand[:end]
		if slices.Contains(hosts, name) {
			return name, operand[end+1:], nil
		}
		fitting := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return !slices.Contains(parseAddress(host).shortNames(), name) })
		if len(fitting) > 1 {
			return "", "", hint.Errorf("name it as in --hosts", "%s could be %s", name, strings.Join(fitting, " or "))
		} else if len(fitting) == 1 {
			return fitting[0], operand[end+1:], nil
		}
	}
	name, _, found := strings.Cut(operand, ":")
	if bracketed, _, ok := strings.Cut(operand, "]:"); ok && strings.Contains(name, "[") {
		name = bracketed + "]"
	}
	if !found || strings.Contains(name, "/") || name == "" && !strings.HasPrefix(operand, "::") {
		return "", "", nil
	}
	return "", "", hint.Errorf("to read files on that host, name it in --hosts", "%s is not one of the job's hosts", cmp.Or(name, Local))
}
