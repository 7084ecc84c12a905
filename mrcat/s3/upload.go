package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"mrtools/internal/hint"
)

const (
	mostParts     = 10_000
	partsInFlight = 4
)

// partSize doubles late, so that most uploads hold little memory, and yet the parts can add up to 5 TB.
func partSize(number int) int64 { return rangeSize << max(0, (number-3300)/700) }

// CheckWritable finds the mistakes that would otherwise show only after all of the work.
func (s *Store) CheckWritable(ctx context.Context, url string) error {
	at := parse(url)
	if at.key == "" || strings.HasSuffix(at.key, "/") {
		return hint.Errorf("add the object's name", "this is a directory")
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
	first, ended, err := readPart(content, 1)
	if err != nil {
		return err
	} else if ended {
		defer recycle(first)
		return s.place(ctx, confirm, func(ctx context.Context) error { return s.put(ctx, at, first) })
	}
	// Cancelling this request could lose the only name by which the upload can be aborted.
	patient, stop := lingering(ctx)
	defer stop()
	begun, err := send(ctx, s, at, func(o option) (*sdk.CreateMultipartUploadOutput, error) {
		return s.client.CreateMultipartUpload(patient, &sdk.CreateMultipartUploadInput{Bucket: &at.bucket, Key: &at.key}, o)
	})
	if err != nil {
		return err
	}
	u := &multipart{s, at, begun.UploadId}
	parts, err := u.sendParts(ctx, first, content)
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

func readPart(content io.Reader, number int) (part []byte, ended bool, err error) {
	part = newBuffer(partSize(number))
	n, err := io.ReadFull(content, part)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return part[:n], true, nil
	}
	return part, false, err
}

func checksum(data []byte) *string {
	sum := md5.Sum(data)
	return new(base64.StdEncoding.EncodeToString(sum[:]))
}

func (s *Store) put(ctx context.Context, at place, data []byte) error {
	_, err := send(ctx, s, at, func(o option) (*sdk.PutObjectOutput, error) {
		return s.client.PutObject(ctx, &sdk.PutObjectInput{Bucket: &at.bucket, Key: &at.key, Body: bytes.NewReader(data), ContentMD5: checksum(data)}, o)
	})
	return err
}

type multipart struct {
	*Store
	at place
	id *string
}

// sendParts returns only when no part is in flight, for one that lands after an abort would be kept and billed.
func (u *multipart) sendParts(ctx context.Context, first []byte, content io.Reader) (parts []types.CompletedPart, err error) {
	patient, stop := lingering(ctx)
	defer stop()
	sending, failed := errgroup.WithContext(patient)
	sending.SetLimit(partsInFlight)
	parts = make([]types.CompletedPart, 0, mostParts) // so that it never moves
	for data, ended := first, false; len(data) > 0 && err == nil; {
		if len(parts) == mostParts {
			err = errors.New("an object cannot be larger than 5 TB")
			break
		}
		parts = append(parts, types.CompletedPart{PartNumber: new(int32(len(parts) + 1))})
		part, body := &parts[len(parts)-1], data
		sending.Go(func() error { return u.sendPart(patient, part, body) })
		if err = cmp.Or(ctx.Err(), context.Cause(failed)); ended || err != nil {
			break
		}
		data, ended, err = readPart(content, len(parts)+1)
	}
	return parts, cmp.Or(sending.Wait(), err)
}

func (u *multipart) sendPart(ctx context.Context, part *types.CompletedPart, data []byte) error {
	sent, err := send(ctx, u.Store, u.at, func(o option) (*sdk.UploadPartOutput, error) {
		return u.client.UploadPart(ctx, &sdk.UploadPartInput{
			Bucket: &u.at.bucket, Key: &u.at.key, UploadId: u.id, PartNumber: part.PartNumber, Body: bytes.NewReader(data), ContentMD5: checksum(data),
		}, o)
	})
	if err == nil {
		part.ETag = sent.ETag
		recycle(data)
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
