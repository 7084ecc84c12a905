package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"mrtools/internal/hint"
	"mrtools/internal/store"
)

// A part that no manifest lists may be a running job's, until it is this old.
const abandonedAfter = 7 * 24 * time.Hour

const tokenSize = 12

// freshName matches the names that store.Dir.FreshName makes.
var freshName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^part-\d+-[a-z2-7]{12}-\d+(\.[a-z0-9]+)*$`) })

func isFresh(name string) bool {
	name = path.Base(name)
	return strings.HasPrefix(name, "part-") && freshName().MatchString(name)
}

// Directory is a directory of parts in the making. Objects cannot be renamed, so new parts lie beside the
// old ones, under names that hold Token, and the manifest says which count.
type Directory struct {
	Token string
	store *Store
	at    place
}

// CreateDirectory checks that what is at url is nothing, or a directory of parts.
func (s *Store) CreateDirectory(ctx context.Context, url string) (*Directory, error) {
	if s.isAnonymous {
		return nil, errNoCredentials
	}
	url = strings.TrimRight(url, "/")
	d := &Directory{strings.ToLower(rand.Text()[:tokenSize]), s, parse(url + "/")}
	entries, old, err := d.survey(ctx)
	if err != nil {
		return nil, err
	}
	const remedy = "choose a new or empty directory"
	for _, e := range entries {
		isOurMarker := e.name == store.ManifestName || e.name == store.SuccessName && old != nil
		if !old[e.name] && !isFresh(e.name) && !isOurMarker {
			return nil, hint.Errorf(remedy, "will not replace a directory that holds %q, which is not one of its parts", e.name)
		}
	}
	if _, err := s.Stat(ctx, url); err == nil || errors.Is(err, errArchived) { // readers would take it in place of the directory
		return nil, hint.Errorf(remedy, "will not replace an object by a directory")
	}
	return d, nil
}

// survey returns what the directory holds, and the parts that count.
func (d *Directory) survey(ctx context.Context) (entries []entry, listed map[string]bool, err error) {
	if entries, err = d.listTree(ctx, ""); err != nil {
		return nil, nil, err
	}
	for _, e := range entries {
		if e.name == store.ManifestName {
			listed, err = d.store.listedParts(ctx, d.at)
		}
	}
	return entries, listed, err
}

// listTree returns the entries of a directory below d, with those of its NAME=VALUE directories in their place.
func (d *Directory) listTree(ctx context.Context, below string) ([]entry, error) {
	entries, err := d.store.list(ctx, d.at.plus(below), "")
	expanded := make([][]entry, len(entries))
	var listing errgroup.Group
	for i, e := range entries {
		isPartition := e.IsDir() && strings.Contains(e.name, "=")
		e.name = below + e.name
		expanded[i] = []entry{e}
		if isPartition {
			listing.Go(func() (err error) { expanded[i], err = d.listTree(ctx, e.name); return err })
		}
	}
	err = cmp.Or(err, listing.Wait())
	return slices.Concat(expanded...), err
}

// listedParts returns the names in a directory's manifest, or nil if it has none.
func (s *Store) listedParts(ctx context.Context, dir place) (map[string]bool, error) {
	object, err := s.Stat(ctx, dir.plus(store.ManifestName).url())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var manifest bytes.Buffer
	if err := s.Read(ctx, &manifest, object, 0, object.Size); err != nil {
		return nil, err
	}
	return namesIn(manifest.Bytes())
}

func namesIn(manifest []byte) (map[string]bool, error) {
	parsed, err := store.ParseManifest(store.ManifestName, manifest)
	names := map[string]bool{}
	for _, part := range parsed.Parts {
		names[part.Name] = true
	}
	return names, err
}

// Commit stores the manifest, and then deletes the parts that do not count.
func (d *Directory) Commit(ctx context.Context, manifest []byte) error {
	entries, old, err := d.survey(ctx)
	var listed map[string]bool
	if err == nil {
		listed, err = namesIn(manifest)
	}
	if err == nil {
		err = allPresent(listed, entries)
	}
	if err != nil {
		d.Abort(ctx)
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := d.store.put(ctx, d.at.plus(store.ManifestName), inMemory(manifest)); err != nil {
		if statusOf(err) == http.StatusForbidden { // after any other failure it may yet have been stored
			d.Abort(ctx)
		}
		return err
	}
	d.abortUploads(ctx)
	err = d.delete(ctx, entries, func(e entry) bool { return !listed[e.name] && (old[e.name] || d.owns(e) || isAbandoned(e)) })
	if err == nil {
		err = d.store.put(ctx, d.at.plus(store.SuccessName), inMemory(nil))
	}
	if err != nil {
		return fmt.Errorf("the new output is in place, but tidying up failed: %w", err)
	}
	return nil
}

func allPresent(parts map[string]bool, entries []entry) error {
	missing := len(parts)
	for _, e := range entries {
		if parts[e.name] {
			missing--
		}
	}
	if missing > 0 {
		return fmt.Errorf("%d of the new parts were deleted during the job", missing)
	}
	return nil
}

func (d *Directory) owns(e entry) bool { return isFresh(e.name) && strings.Contains(e.name, d.Token) }

func isAbandoned(e entry) bool { return isFresh(e.name) && time.Since(e.modified) > abandonedAfter }

// abortUploads ends the uploads that lost hosts have left. It can only try, since a policy may deny the listing.
func (d *Directory) abortUploads(ctx context.Context) {
	ctx, stop := forCleanup(ctx)
	defer stop()
	input := &sdk.ListMultipartUploadsInput{Bucket: &d.at.bucket, Prefix: new(d.at.prefix("part-"))}
	for more := true; more; {
		page, err := send(ctx, d.store, d.at, func(o option) (*sdk.ListMultipartUploadsOutput, error) {
			return d.store.client.ListMultipartUploads(ctx, input, o)
		})
		if err != nil {
			return
		}
		for _, upload := range page.Uploads {
			e := entry{name: strings.TrimPrefix(aws.ToString(upload.Key), d.at.key), modified: aws.ToTime(upload.Initiated)}
			if d.owns(e) || upload.Initiated != nil && isAbandoned(e) {
				(&multipart{d.store, d.at.plus(e.name), upload.UploadId}).abort(ctx)
			}
		}
		more = aws.ToBool(page.IsTruncated)
		input.KeyMarker = page.NextKeyMarker
		input.UploadIdMarker = page.NextUploadIdMarker
	}
}

// Abort deletes the new parts, if it can. Any that it leaves do not count.
func (d *Directory) Abort(ctx context.Context) {
	d.store.placing.Lock()
	defer d.store.placing.Unlock()
	d.abortUploads(ctx)
	listing, stop := forCleanup(ctx)
	defer stop()
	if entries, err := d.listTree(listing, ""); err == nil {
		_ = d.delete(context.WithoutCancel(ctx), entries, d.owns)
	}
}

// delete takes a request for each object, because stores disagree on the checksum that one for many needs.
func (d *Directory) delete(ctx context.Context, entries []entry, chosen func(entry) bool) error {
	deleting, ctx := errgroup.WithContext(ctx)
	deleting.SetLimit(mostRequests)
	for _, e := range entries {
		if at := d.at.plus(e.name); chosen(e) {
			deleting.Go(func() error {
				_, err := send(ctx, d.store, at, func(o option) (*sdk.DeleteObjectOutput, error) {
					return d.store.client.DeleteObject(ctx, &sdk.DeleteObjectInput{Bucket: &at.bucket, Key: &at.key}, o)
				})
				return err
			})
		}
	}
	return deleting.Wait()
}
