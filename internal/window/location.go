package window

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"mrtools/internal/hint"
)

const localName = "Local"

// LoadZone returns the zone that a value of --tz names; "" is UTC. A program that calls it should import time/tzdata.
func LoadZone(name string) (*time.Location, error) {
	portable, err := PortableZone(name)
	if err != nil {
		return nil, err
	}
	if encoded, isFile := strings.CutPrefix(portable, localName+":"); isFile {
		data, _ := base64.StdEncoding.DecodeString(encoded) // what is damaged is no zone file either
		return time.LoadLocationFromTZData(localName, data)
	} else if name == localName {
		return time.Local, nil
	}
	location, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("bad value %q for --tz: want a zone such as UTC, Europe/Oslo or Local", name)
	}
	return location, nil
}

// PortableZone returns a value of --tz that means on any host what name does here. For Local that is a zone's name,
// or else a whole zone file. It reads $TZ as libc does, where package time would take UTC for a rule such as JST-9,
// and for a misspelt name.
func PortableZone(name string) (string, error) {
	if name != localName {
		return name, nil
	}
	spell := func(file []byte) string { return localName + ":" + base64.StdEncoding.EncodeToString(file) }
	setting, isSet := os.LookupEnv("TZ")
	setting = strings.TrimPrefix(setting, ":")
	if !isSet {
		setting = "/etc/localtime"
	}
	if filepath.IsAbs(setting) {
		if file, err := os.ReadFile(setting); err == nil {
			return spell(file), nil
		} else if !isSet {
			return "UTC", nil
		}
	}
	if _, err := time.LoadLocation(setting); err == nil && setting != localName {
		return cmp.Or(setting, "UTC"), nil
	}
	if isZoneRule(setting) {
		return spell(zoneFileOf(setting)), nil
	}
	return "", hint.Errorf("correct $TZ, or name the zone, as in --tz Europe/Oslo", "--tz Local: $TZ is %q, which is no zone", setting)
}

// isZoneRule reports whether text has POSIX's form for $TZ, as JST-9 and CET-1CEST,M3.5.0,M10.5.0/3 do.
func isZoneRule(text string) bool {
	const (
		name   = `([A-Za-z]{3,}|<[-+A-Za-z0-9]{3,}>)`
		sixty  = `(:[0-5]?\d){0,2}`
		offset = `[-+]?([01]?\d|2[0-4])` + sixty
		day    = `(M([1-9]|1[0-2])\.[1-5]\.[0-6]|J?([1-9]\d?|[12]\d\d|3[0-5]\d|36[0-5])|0)`
		change = `,` + day + `(/[-+]?(\d\d?|1[0-5]\d|16[0-7])` + sixty + `)?`
	)
	return regexp.MustCompile(`^` + name + offset + `(` + name + `(` + offset + `)?(` + change + change + `)?)?$`).MatchString(text)
}

// zoneFileOf returns a file in the format of RFC 8536 that has no changes of clocks of its own, only the rule.
func zoneFileOf(rule string) []byte {
	section := append([]byte("TZif2"), make([]byte, 15)...)
	for _, count := range []uint32{0, 0, 0, 0, 1, 1} { // one type of time, and one byte of names
		section = binary.BigEndian.AppendUint32(section, count)
	}
	section = append(section, make([]byte, 6+1)...)
	return fmt.Appendf(nil, "%s%[1]s\n%s\n", section, rule) // once for 32 bits, and once for 64
}

// MachineKeepsUTC reports whether local time is UTC all year.
var MachineKeepsUTC = sync.OnceValue(func() bool {
	local, err := LoadZone(localName)
	for months := 0; months < 12 && err == nil; months += 3 {
		if _, offset := time.Now().AddDate(0, months, 0).In(local).Zone(); offset != 0 {
			return false
		}
	}
	return true
})
