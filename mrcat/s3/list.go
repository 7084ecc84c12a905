package s3

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"mrtools/internal/delegate"
	"mrtools/internal/hint"
	"mrtools/internal/store"
)

// An entry is an object in a directory, or a further directory, whose name ends in a slash.
type entry struct {
	delegate.Object
	name     string
	modified time.Time
	class    string // of storage
}

// list returns the entries of a directory. It may leave out those whose names lack the given start.
func (s *Store) list(ctx context.Context, dir place, start string) ([]entry, error) {
	return s.listBy(ctx, dir, start, new("/"))
}

// A tree is the entries of each directory below some place.
type tree map[place][]entry

// listTree takes a request for each thousand objects, where list would take one for each directory.
func (s *Store) listTree(ctx context.Context, root place) (tree, error) {
	all, err := s.listBy(ctx, root, "", nil)
	listed, known := tree{}, map[place]bool{}
	for _, e := range all {
		dir := root
		for name := range strings.SplitAfterSeq(e.name, "/") {
			if below := dir.plus(name); strings.HasSuffix(name, "/") {
				if !known[below] {
					known[below] = true
					listed[dir] = append(listed[dir], entry{Object: delegate.Object{URL: below.url()}, name: name})
				}
				dir = below
			} else if name != "" {
				e.name = name
				listed[dir] = append(listed[dir], e)
			}
		}
	}
	return listed, err
}

func (s *Store) listBy(ctx context.Context, dir place, start string, delimiter *string) (entries []entry, err error) {
	s.listings <- struct{}{}
	defer func() { <-s.listings }()
	// XML cannot carry every key, so they are asked for in the encoding of URLs.
	input := &sdk.ListObjectsV2Input{Bucket: &dir.bucket, Prefix: new(dir.prefix(start)), Delimiter: delimiter, EncodingType: types.EncodingTypeUrl}
	for {
		page, err := send(ctx, s, dir, func(o option) (*sdk.ListObjectsV2Output, error) { return s.client.ListObjectsV2(ctx, input, o) })
		if err != nil {
			return nil, err
		}
		for _, prefix := range page.CommonPrefixes {
			page.Contents = append(page.Contents, types.Object{Key: prefix.Prefix})
		}
		for _, listed := range page.Contents {
			key := aws.ToString(listed.Key)
			if page.EncodingType == types.EncodingTypeUrl {
				if key, err = url.QueryUnescape(key); err != nil {
					return nil, err
				}
			}
			if name := strings.TrimPrefix(key, dir.key); name != "" { // consoles make an object of the directory itself
				object := delegate.Object{URL: dir.plus(name).url(), Size: aws.ToInt64(listed.Size), ETag: aws.ToString(listed.ETag)}
				entries = append(entries, entry{object, name, aws.ToTime(listed.LastModified), string(listed.StorageClass)})
			}
		}
		if !aws.ToBool(page.IsTruncated) {
			return entries, nil
		} else if next := aws.ToString(page.NextContinuationToken); next == "" || next == aws.ToString(input.ContinuationToken) {
			return nil, errors.New("the server cut its listing short")
		}
		input.ContinuationToken = page.NextContinuationToken
	}
}

// search is one run of Glob. Up to a **, it lists a directory at a time, so that a pattern's cost does not grow with what it leaves out.
type search struct {
	*Store
	errgroup.Group

	mu        sync.Mutex
	found     []delegate.Object
	manifests map[place]func() (map[string][]string, error)
}

// Glob is delegate.Glob.
func (s *Store) Glob(ctx context.Context, pattern string) ([]delegate.Object, error) {
	at := parse(pattern)
	segments := strings.Split(store.GoPattern(strings.TrimSuffix(at.key, "/")), "/")
	for _, segment := range segments {
		if _, err := path.Match(segment, ""); err != nil {
			return nil, err
		}
	}
	if segments[len(segments)-1] == "**" {
		segments = append(segments, "*")
	}
	g := &search{Store: s, manifests: map[place]func() (map[string][]string, error){}}
	g.descend(ctx, place{bucket: at.bucket}, segments, nil)
	if err := g.Wait(); err != nil {
		return nil, err
	}
	wantsDirs, isDeep := strings.HasSuffix(at.key, "/"), slices.Contains(segments, "**")
	found := slices.DeleteFunc(g.found, func(o delegate.Object) bool { return o.IsDir() != wantsDirs && (wantsDirs || isDeep) })
	slices.SortFunc(found, func(a, b delegate.Object) int { return strings.Compare(a.URL, b.URL) })
	return slices.Compact(found), nil
}

// descend lists nothing that lies in a known tree.
func (g *search) descend(ctx context.Context, dir place, segments []string, known tree) {
	pattern, rest := segments[0], segments[1:]
	start, isLiteral := literalStart(pattern)
	switch {
	case isLiteral && len(rest) > 0:
		g.descend(ctx, dir.plus(start+"/"), rest, known)
		return
	case pattern == "**" && known == nil:
		g.Go(func() error {
			below, err := g.listTree(ctx, dir)
			if err == nil {
				g.descend(ctx, dir, segments, below)
			}
			return err
		})
		return
	case pattern == "**":
		g.descend(ctx, dir, rest, known)
		rest = segments
	}
	g.Go(func() (err error) {
		entries := slices.Clone(known[dir])
		if known == nil {
			entries, err = g.list(ctx, dir, start)
		}
		if err == nil && pattern == "**" {
			err = store.CheckPlainDirectory(strings.TrimSuffix(dir.url(), "/"), bareNames(entries))
		}
		entries = slices.DeleteFunc(entries, func(e entry) bool { return !matches(pattern, e.name) })
		if err == nil && len(rest) == 0 {
			entries, err = g.committed(ctx, dir, pattern, entries)
		}
		if err == nil && len(rest) == 0 {
			err = g.checkRestored(ctx, entries)
		}
		for _, e := range entries {
			if len(rest) == 0 {
				g.mu.Lock()
				g.found = append(g.found, e.Object)
				g.mu.Unlock()
			} else if e.IsDir() {
				g.descend(ctx, dir.plus(e.name), rest, known)
			}
		}
		return err
	})
}

func bareNames(entries []entry) (names []string) {
	for _, e := range entries {
		names = append(names, strings.TrimSuffix(e.name, "/"))
	}
	return names
}

// literalStart returns the text before a pattern's first wildcard.
func literalStart(pattern string) (start string, isAll bool) {
	var text []byte
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '*', '?', '[':
			return string(text), false
		case '\\':
			i++ // path.Match has refused one at the end
		}
		text = append(text, pattern[i])
	}
	return string(text), true
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, strings.TrimSuffix(name, "/")) // the pattern has been checked
	asksForIt := strings.HasPrefix(pattern, name[:1])
	return matched && (!store.IsHidden(name) || asksForIt)
}

// checkRestored refuses archived objects before the work starts. A listing does not tell which have been restored.
func (s *Store) checkRestored(ctx context.Context, entries []entry) error {
	asking, ctx := errgroup.WithContext(ctx)
	asking.SetLimit(mostRequests)
	for _, e := range entries {
		if isArchive(e.class) {
			asking.Go(func() error {
				if _, err := s.Stat(ctx, e.URL); err != nil {
					return fmt.Errorf("%s: %w", e.URL, err)
				}
				return nil
			})
		}
	}
	return asking.Wait()
}

// committed leaves out the parts of jobs that are running or were killed, and those that were just replaced.
func (g *search) committed(ctx context.Context, dir place, pattern string, entries []entry) ([]entry, error) {
	if !slices.ContainsFunc(entries, func(e entry) bool { return isFresh(e.name) }) {
		return entries, nil
	}
	listed, err := g.partsIn(ctx, dir)
	if err != nil {
		return nil, err
	} else if listed == nil {
		return nil, hint.Errorf("if it is a copy, copy its "+store.ManifestName+" too; if a job is writing there, wait for it; if that was killed, delete the parts",
			"%s holds parts but no %s, so they may not be all", dir.url(), store.ManifestName)
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return isFresh(e.name) && !listed[e.name] })
	for _, e := range entries {
		delete(listed, e.name)
	}
	for name := range listed {
		if matches(pattern, name) {
			return nil, fmt.Errorf("%s, which %s lists, is missing", name, store.ManifestName)
		}
	}
	return entries, nil
}

// partsIn returns the names of a directory's parts, or nil. Its manifest may be that of a tree, above some NAME=VALUE directories.
func (g *search) partsIn(ctx context.Context, dir place) (map[string]bool, error) {
	for root := dir; ; root.key = strings.TrimPrefix(path.Dir(strings.TrimSuffix(root.key, "/"))+"/", "./") {
		listed, err := g.listedOnce(ctx, root)
		switch {
		case err != nil:
			return nil, err
		case listed != nil:
			below, parts := strings.TrimPrefix(dir.key, root.key), map[string]bool{}
			for _, name := range listed[below] {
				parts[name] = true
			}
			return parts, nil
		case !strings.Contains(path.Base(root.key), "="):
			return nil, nil
		}
	}
}

// listedOnce returns the parts that a directory's manifest lists, by their directories, or nil if it has none.
func (g *search) listedOnce(ctx context.Context, dir place) (map[string][]string, error) {
	g.mu.Lock()
	if g.manifests[dir] == nil {
		g.manifests[dir] = sync.OnceValues(func() (map[string][]string, error) {
			listed, err := g.listedParts(ctx, dir)
			if listed == nil {
				return nil, err
			}
			byDir := map[string][]string{}
			for part := range listed {
				below, name := path.Split(part)
				byDir[below] = append(byDir[below], name)
			}
			return byDir, err
		})
	}
	read := g.manifests[dir]
	g.mu.Unlock()
	return read()
}
