package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"mrtools/internal/codec"
	"mrtools/internal/delegate"
	"mrtools/internal/hint"
)

// The files that describe a parts directory.
const (
	ManifestName = ".manifest"
	SuccessName  = "_SUCCESS"
)

const (
	manifestFormat = "mrtools-parts"
	flatVersion    = 2 // version 1 has no checksums
	treeVersion    = 3 // its parts lie in subdirectories
)

// ErrNoManifest means that a directory is not one of parts.
var ErrNoManifest = errors.New("is a directory that neither mrsplit nor mrrun wrote")

// Manifest lists the parts of a directory, in order.
type Manifest struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Parts   []Part `json:"parts"`
}

// IsTree reports whether the parts lie in NAME=VALUE directories.
func (m Manifest) IsTree() bool { return m.Version == treeVersion }

// Part is a file of the directory or, if Host is set, a file left on that host at Path.
type Part struct {
	Name string `json:"name"`
	Host string `json:"host,omitempty"`
	Path string `json:"path,omitempty"`
	Size int64  `json:"size,omitempty"`

	CRC32 *uint32 `json:"crc32,omitempty"` // of the stored bytes
}

// PartName returns the file name of the part with the given number. The ending, of its format, may be empty.
func PartName(number int, ending string, compression codec.Codec) string {
	return fmt.Sprintf("part-%05d%s%s", number, ending, compression.Extension())
}

// ReadManifest reads the manifest of dir.
func ReadManifest(dir string) (Manifest, error) {
	path, read := filepath.Join(dir, ManifestName), os.ReadFile
	if delegate.IsURL(dir) {
		path, read = dir+"/"+ManifestName, readObject
	}
	data, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Manifest{}, fmt.Errorf("%s: %w", dir, ErrNoManifest)
	} else if err != nil {
		return Manifest{}, Named(path, err)
	}
	return ParseManifest(path, data)
}

// ParseManifest reads the content of the manifest at path.
func ParseManifest(path string, data []byte) (Manifest, error) {
	var manifest Manifest
	if json.Unmarshal(data, &manifest) != nil || manifest.Format != manifestFormat || manifest.Parts == nil {
		return Manifest{}, fmt.Errorf("%s: damaged manifest", path)
	}
	if manifest.Version < 1 || manifest.Version > treeVersion {
		return Manifest{}, hint.Errorf("upgrade mrtools", "%s: unknown manifest version %d", path, manifest.Version)
	}
	for _, part := range manifest.Parts {
		if !filepath.IsLocal(part.Name) || part.Name != filepath.Base(part.Name) && !manifest.IsTree() {
			return Manifest{}, fmt.Errorf("%s: damaged manifest: part %q is not in the directory", path, part.Name)
		}
	}
	return manifest, nil
}

func encodeManifest(parts []Part) ([]byte, error) {
	version := flatVersion // which earlier releases read too
	if slices.ContainsFunc(parts, func(p Part) bool { return p.Name != filepath.Base(p.Name) }) {
		version = treeVersion
	}
	data, err := json.MarshalIndent(Manifest{manifestFormat, version, append([]Part{}, parts...)}, "", " ")
	return append(data, '\n'), err
}
