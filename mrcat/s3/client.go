// Package s3 reads and writes objects in Amazon S3 and the stores that are compatible with it.
package s3

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"mrtools/internal/delegate"
)

const (
	defaultAttempts = 10 // with the delays of backoff, they outlast half a minute
	longestSilence  = time.Minute
	cleanupTime     = 30 * time.Second // for undoing a failed job, perhaps on a server that is gone
	mostRequests    = 16               // side by side, for one purpose
)

// Store is a way to all buckets. It is safe for concurrent use.
type Store struct {
	client      *sdk.Client
	credentials aws.CredentialsProvider
	isAnonymous bool // no credentials were found, so only public buckets can be read
	attempts    int
	partSize    func(number int) int64

	regions  sync.Map     // of the buckets that are not in the configured one
	written  sync.Map     // the buckets that CheckWritable has found
	readers  atomic.Int32 // calls of Read
	listings chan struct{}

	// placing is held shared while an object is put in its place, so that a sweep can wait for those.
	placing sync.RWMutex
}

// Connect finds the credentials, the region and the endpoint.
func Connect(ctx context.Context) (*Store, error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"), config.WithLogger(logging.Nop{}))
	if err == nil {
		_, err = cfg.Credentials.Retrieve(ctx)
	}
	isAnonymous := err != nil && foundNoCredentials(err)
	if isAnonymous {
		cfg.Credentials = aws.AnonymousCredentials{}
	} else if err != nil {
		return nil, credentialsError(err)
	}
	if cfg.RetryMaxAttempts == 0 {
		cfg.RetryMaxAttempts = defaultAttempts
	}
	client := sdk.NewFromConfig(cfg, func(o *sdk.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil
		o.HTTPSignerV4 = signer{o.HTTPSignerV4}
		// The SDK's quota of retries would end them at once when many requests fail together.
		o.Retryer = retry.NewStandard(func(r *retry.StandardOptions) {
			r.Backoff, r.RateLimiter = retry.BackoffDelayerFunc(backoff), ratelimit.None
		})
		// Many stores lack the newer checksums, so checksumsFor chooses.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		if client, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
			o.HTTPClient = client.WithTransportOptions(tuneTransport)
		}
	})
	s := &Store{
		client: client, credentials: cfg.Credentials, isAnonymous: isAnonymous, attempts: cfg.RetryMaxAttempts,
		partSize: growingPartSize, listings: make(chan struct{}, mostRequests),
	}
	if strings.Contains(aws.ToString(client.Options().BaseEndpoint), ".r2.cloudflarestorage.com") {
		s.partSize = equalPartSize
	}
	return s, nil
}

// backoff doubles from 0.2 to 12.8 seconds. Its jitter only adds, where the SDK's may leave hardly any delay.
func backoff(attempt int, _ error) (time.Duration, error) {
	delay := 100 * time.Millisecond << min(attempt, 7)
	return delay + rand.N(delay/4), nil
}

// signer leaves Accept-Encoding unsigned, since Google Cloud Storage changes it before it checks the signature.
type signer struct{ sdk.HTTPSignerV4 }

func (s signer) SignHTTP(
	ctx context.Context, credentials aws.Credentials, r *http.Request, payloadHash, service, region string, now time.Time, options ...func(*v4.SignerOptions),
) error {
	r.Header.Del("Accept-Encoding")
	defer r.Header.Set("Accept-Encoding", "identity")
	return s.HTTPSignerV4.SignHTTP(ctx, credentials, r, payloadHash, service, region, now, options...)
}

func tuneTransport(t *http.Transport) {
	dial := t.DialContext
	t.MaxIdleConnsPerHost = 4 * mostRequests
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn}, nil
	}
}

// watchedConn fails once nothing has moved in either direction for long. The SDK's own timeout
// watches only reads, so it would end a slow upload.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(longestSilence)) // on a closed connection, Read fails too
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(longestSilence))
	return c.Conn.Write(p)
}

// place is a key, or a prefix of keys, in a bucket.
type place struct{ bucket, key string }

func parse(url string) place {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(url, delegate.Scheme), "/")
	return place{bucket, key}
}

func (p place) url() string { return delegate.Scheme + p.bucket + "/" + p.key }

func (p place) plus(suffix string) place { return place{p.bucket, p.key + suffix} }

func (p place) inDirectoryBucket() bool { return strings.HasSuffix(p.bucket, "--x-s3") }

// prefix returns what to list for the names in a directory that have some start. It may take in others too.
func (p place) prefix(start string) string {
	onlyDots := strings.Trim(start, ".") == "" // MinIO refuses those
	if onlyDots || p.inDirectoryBucket() {     // whose prefixes must end in a slash
		return p.key
	}
	return p.key + start
}

type option = func(*sdk.Options)

// send makes a request, and makes it again in the bucket's own region if the server names another.
func send[Output any](ctx context.Context, s *Store, at place, request func(option) (Output, error)) (Output, error) {
	for redirected := false; ; redirected = true {
		var region string
		output, err := request(func(o *sdk.Options) {
			if known, ok := s.regions.Load(at.bucket); ok {
				o.Region, _ = known.(string)
			}
			region = o.Region
		})
		if response, ok := errors.AsType[*awshttp.ResponseError](err); ok && !redirected && response.Response.Response != nil {
			if named := response.Response.Header.Get("X-Amz-Bucket-Region"); named != "" && named != region {
				s.regions.Store(at.bucket, named)
				continue
			}
		}
		return output, s.describe(ctx, err)
	}
}

// lingering returns a context that ends some time after ctx, for a request that had better be let finish.
func lingering(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(cleanupTime, cancel) })
	return later, func() {
		forget()
		cancel()
	}
}

// forCleanup returns a context for undoing the work of one that may have ended.
func forCleanup(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
}
