package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"mrtools/internal/delegate"
	"mrtools/internal/store"
)

// resolveURL finds an object, the matches of a pattern, or the parts of a directory.
func resolveURL(url string) ([]Input, error) {
	if err := delegate.CheckURL(url); err != nil {
		return nil, err
	}
	object, err := delegate.Stat(url)
	switch {
	case err == nil:
		return []Input{objectInput(object)}, nil
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission):
		return nil, store.Named(url, err)
	}
	if strings.ContainsAny(url, "*?[") && !isDirectory(url) {
		return matchingObjects(url)
	}
	return objectParts(url)
}

// isDirectory reports whether there are objects below a URL, taken as it is. Any fault is met again as it is read.
func isDirectory(url string) bool {
	below, err := delegate.Glob(QuoteGlob(strings.TrimRight(url, "/")) + "/*")
	if err != nil {
		return !errors.Is(err, fs.ErrPermission)
	}
	return len(below) > 0
}

func matchingObjects(pattern string) (inputs []Input, err error) {
	matches, err := delegate.Glob(pattern)
	if err != nil {
		return nil, store.Named(pattern, err)
	} else if len(matches) == 0 {
		return nil, fmt.Errorf("%s: no object matches", pattern)
	}
	for _, match := range matches {
		found := []Input{objectInput(match)}
		if match.IsDir() {
			if found, err = objectParts(match.URL); err != nil {
				return nil, err
			}
		}
		inputs = append(inputs, found...)
	}
	if IsDeep(pattern) {
		return withPartitions(inputs, literalDir(pattern)), checkNoIceberg(inputs)
	}
	return inputs, nil
}

// checkNoIceberg looks at what a search at any depth has found. The search itself refuses tables whose marks are hidden.
func checkNoIceberg(inputs []Input) error {
	for _, in := range inputs {
		if dir, name := path.Split(in.Path); strings.HasSuffix(dir, "/metadata/") && strings.Contains(name, ".metadata.json") {
			return store.TableError(strings.TrimSuffix(dir, "/metadata/"), "an Iceberg")
		}
	}
	return nil
}

// objectsBelow finds all objects below a directory, which has no manifest or that of a tree.
func objectsBelow(dir string, manifest store.Manifest) (inputs []Input, err error) {
	objects, err := delegate.Glob(QuoteGlob(dir) + "/" + anyDepth)
	if err != nil {
		return nil, store.Named(dir, err)
	}
	for _, object := range objects {
		inputs = append(inputs, objectInput(object))
	}
	if inputs == nil {
		if _, err := delegate.Stat(join(dir, store.SuccessName)); err != nil {
			return nil, store.Named(dir, &delegate.Fault{Message: "no such object", Missing: true})
		}
	}
	err = cmp.Or(checkNoIceberg(inputs), checkListed(dir, manifest, inputs))
	return withPartitions(inputs, dir), err
}

func objectParts(url string) (inputs []Input, err error) {
	dir := strings.TrimRight(url, "/")
	manifest, manifestErr := store.ReadManifest(dir)
	if errors.Is(manifestErr, store.ErrNoManifest) || manifest.IsTree() {
		return objectsBelow(dir, manifest)
	}
	objects, err := delegate.Glob(QuoteGlob(dir) + "/*")
	if err := cmp.Or(store.Named(url, err), manifestErr); err != nil {
		return nil, err
	}
	byURL := make(map[string]delegate.Object, len(objects))
	for _, object := range objects {
		byURL[object.URL] = object
	}
	for number, part := range manifest.Parts {
		object, found := byURL[dir+"/"+part.Name]
		if !found {
			return nil, fmt.Errorf("%s: %s is missing, or the parts were replaced just now", dir, part.Name)
		} else if err := part.CheckSize(object.URL, object.Size); err != nil {
			return nil, err
		}
		in := objectInput(object)
		in.Part, in.PartNumber = &part, number
		inputs = append(inputs, in)
	}
	return inputs, nil
}

func objectInput(object delegate.Object) Input {
	return Input{Name: object.URL, Path: object.URL, Info: objectInfo{object}, Object: &object}
}

// objectInfo lets an object pass for a regular file, which can be measured and read again.
type objectInfo struct{ object delegate.Object }

func (o objectInfo) Name() string     { return path.Base(o.object.URL) }
func (o objectInfo) Size() int64      { return o.object.Size }
func (objectInfo) Mode() fs.FileMode  { return 0o444 }
func (objectInfo) ModTime() time.Time { return time.Time{} }
func (objectInfo) IsDir() bool        { return false }
func (objectInfo) Sys() any           { return nil }
