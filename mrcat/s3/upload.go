package s3

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"mrtools/internal/hint"
)

const partsInFlight = 4

// CheckWritable finds the mistakes that would otherwise show only after all of the work.
func (s *Store) CheckWritable(ctx context.Context, url string) error {
	at := parse(url)
	if at.key == "" || strings.HasSuffix(at.key, "/") {
		return hint.Errorf("add the object's name", "this is a directory")
	} else if s.isAnonymous {
		return errNoCredentials
	} else if _, seen := s.written.Load(at.bucket); seen {
		return nil
	}
	_, err := send(ctx, s, at, func(o option) (*sdk.HeadBucketOutput, error) {
		return s.client.HeadBucket(ctx, &sdk.HeadBucketInput{Bucket: &at.bucket}, o)
	})
	switch statusOf(err) {
	case http.StatusNotFound:
		return errors.New("no such bucket")
	case http.StatusForbidden: // the right to write does not need the right to look
		err = nil
	}
	if err == nil {
		s.written.Store(at.bucket, true)
	}
	return err
}

// Upload stores content. Once that has ended it calls confirm, and only if that succeeds does the object appear.
func (s *Store) Upload(ctx context.Context, url string, content io.Reader, confirm func() error) error {
	at := parse(url)
	first, err := readPart(content, rangeSize)
	if err != nil {
		return err
	} else if first.Size() < rangeSize {
		defer first.release()
		return s.place(ctx, confirm, func(ctx context.Context) error { return s.put(ctx, at, first.SectionReader) })
	}
	input := &sdk.CreateMultipartUploadInput{Bucket: &at.bucket, Key: &at.key}
	if at.inDirectoryBucket() {
		input.ChecksumAlgorithm = types.ChecksumAlgorithmCrc32
	}
	// Cancelling this request could lose the only name by which the upload can be aborted.
	patient, stop := lingering(ctx)
	defer stop()
	begun, err := send(ctx, s, at, func(o option) (*sdk.CreateMultipartUploadOutput, error) {
		return s.client.CreateMultipartUpload(patient, input, o)
	})
	if err != nil {
		return err
	}
	u := &multipart{s, at, begun.UploadId}
	parts, err := u.sendParts(ctx, io.MultiReader(first, content))
	if err == nil {
		err = s.place(ctx, confirm, func(ctx context.Context) error { return u.complete(ctx, parts) })
	}
	if err != nil {
		u.abort(ctx)
	}
	return err
}

// place takes the step that makes an object appear. That is not cancelled, since its outcome would be unknown.
func (s *Store) place(ctx context.Context, confirm func() error, step func(context.Context) error) error {
	if err := confirm(); err != nil {
		return err
	}
	s.placing.RLock()
	defer s.placing.RUnlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	return step(context.WithoutCancel(ctx))
}

func (s *Store) put(ctx context.Context, at place, body *io.SectionReader) error {
	sums, err := checksumsFor(at, body)
	if err != nil {
		return err
	}
	_, err = send(ctx, s, at, func(o option) (*sdk.PutObjectOutput, error) {
		return s.client.PutObject(ctx, &sdk.PutObjectInput{
			Bucket: &at.bucket, Key: &at.key, Body: io.NewSectionReader(body, 0, body.Size()), ContentMD5: sums.md5, ChecksumCRC32: sums.crc32,
		}, o)
	})
	return err
}

type multipart struct {
	*Store
	at place
	id *string
}

// sendParts returns only when no part is in flight, for one that lands after an abort would be kept and billed.
func (u *multipart) sendParts(ctx context.Context, content io.Reader) (parts []types.CompletedPart, err error) {
	patient, stop := lingering(ctx)
	defer stop()
	sending, failed := errgroup.WithContext(patient)
	sending.SetLimit(partsInFlight)
	parts = make([]types.CompletedPart, 0, mostParts) // so that it never moves
	for ended := false; !ended && err == nil; {
		size := u.partSize(len(parts) + 1)
		var body part
		if body, err = readPart(content, size); err != nil {
			break
		}
		switch ended = body.Size() < size; {
		case body.Size() == 0:
			body.release()
		case len(parts) == mostParts:
			body.release()
			err = hint.Errorf("write a directory of parts", "the object is larger than the store allows")
		default:
			parts = append(parts, types.CompletedPart{PartNumber: new(int32(len(parts) + 1))})
			sent := &parts[len(parts)-1]
			sending.Go(func() error { return u.sendPart(patient, sent, body) })
			err = cmp.Or(ctx.Err(), context.Cause(failed))
		}
	}
	return parts, cmp.Or(sending.Wait(), err)
}

func (u *multipart) sendPart(ctx context.Context, completed *types.CompletedPart, body part) error {
	sums, err := checksumsFor(u.at, body.SectionReader)
	if err != nil {
		return err
	}
	sent, err := send(ctx, u.Store, u.at, func(o option) (*sdk.UploadPartOutput, error) {
		return u.client.UploadPart(ctx, &sdk.UploadPartInput{
			Bucket: &u.at.bucket, Key: &u.at.key, UploadId: u.id, PartNumber: completed.PartNumber,
			Body: io.NewSectionReader(body, 0, body.Size()), ContentMD5: sums.md5, ChecksumCRC32: sums.crc32,
		}, o)
	})
	if err == nil { // after a failure, the transport may still be reading the body
		completed.ETag, completed.ChecksumCRC32 = sent.ETag, sums.crc32
		body.release()
	}
	return err
}

func (u *multipart) complete(ctx context.Context, parts []types.CompletedPart) error {
	_, err := send(ctx, u.Store, u.at, func(o option) (*sdk.CompleteMultipartUploadOutput, error) {
		return u.client.CompleteMultipartUpload(ctx, &sdk.CompleteMultipartUploadInput{
			Bucket: &u.at.bucket, Key: &u.at.key, UploadId: u.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
		}, o)
	})
	return err
}

// abort can only try. Its failure would hide the one that led to it.
func (u *multipart) abort(ctx context.Context) {
	ctx, stop := forCleanup(ctx)
	defer stop()
	_, _ = send(ctx, u.Store, u.at, func(o option) (*sdk.AbortMultipartUploadOutput, error) {
		return u.client.AbortMultipartUpload(ctx, &sdk.AbortMultipartUploadInput{Bucket: &u.at.bucket, Key: &u.at.key, UploadId: u.id}, o)
	})
}
