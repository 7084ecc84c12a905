//go:build cluster

package main

import (
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"mrtools/internal/clitest"
)

// interpose puts a handler between the tools and the real server, for the rest of the test.
func interpose(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, server http.Handler)) {
	t.Helper()
	target, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL"))
	if err != nil {
		t.Fatal(err)
	}
	server := &httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host // which is signed
	}}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, server) }))
	t.Cleanup(proxy.Close)
	t.Setenv("AWS_ENDPOINT_URL", proxy.URL)
	t.Setenv("AWS_MAX_ATTEMPTS", "3")
}

// cutWriter drops the connection after a part of the body.
type cutWriter struct{ http.ResponseWriter }

func (c cutWriter) Write(p []byte) (int, error) {
	_, _ = c.ResponseWriter.Write(p[:len(p)/2])
	_ = http.NewResponseController(c.ResponseWriter).Flush()
	panic(http.ErrAbortHandler)
}

func testBrokenTransfers(t *testing.T) {
	const url = "s3://test/broken"
	var cuts, refusals atomic.Int32
	var ignoresRanges atomic.Bool
	interpose(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch {
		case r.Method == http.MethodPut && refusals.Add(-1) >= 0:
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Header.Get("Range") != "" && cuts.Add(-1) >= 0:
			server.ServeHTTP(cutWriter{w}, r)
		case r.Header.Get("Range") != "" && ignoresRanges.Load():
			whole := httptest.NewRecorder()
			server.ServeHTTP(whole, r)
			w.Header().Set("ETag", whole.Header().Get("ETag"))
			_, _ = io.WriteString(w, lines(9))
		default:
			server.ServeHTTP(w, r)
		}
	})
	content := lines(9)
	refusals.Store(1)
	clitest.Output(t, content, "mrcat", "-o", url)
	cuts.Store(2)
	expectContent(t, url, content)

	refusals.Store(1000)
	r := start(t, clitest.Command(t, "mrcat", "-o", url, clitest.TempFile(t, "new\n"+content)))
	r.expectFailure(t, "503")
	if unfinishedUploads(t) > 0 {
		t.Error("the upload is left")
	}
	cuts.Store(1000)
	start(t, clitest.Command(t, "mrreduce", url)).expectFailure(t, "the transfer was cut short")
	cuts.Store(0)
	expectContent(t, url, content)
	ignoresRanges.Store(true)
	start(t, clitest.Command(t, "mrreduce", url)).expectFailure(t, "other bytes")
}

func testABucketIsFoundInItsRegion(t *testing.T) {
	interpose(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(r.Header.Get("Authorization"), "/us-east-1/") {
			server.ServeHTTP(w, r)
			return
		}
		w.Header().Set("X-Amz-Bucket-Region", "us-east-1")
		w.WriteHeader(http.StatusMovedPermanently)
	})
	t.Setenv("AWS_REGION", "eu-west-3")
	clitest.Output(t, "far\n", "mrcat", "-o", "s3://test/region")
	expectContent(t, "s3://test/regio?", "far\n")
}

func testAServerMayQuoteCredentials(t *testing.T) {
	interpose(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprintf(w, "<Error><Code>Odd</Code><Message>%s\n%s</Message></Error>", r.Header.Get("Authorization"), r.Header.Get("X-Amz-Security-Token"))
	})
	t.Setenv("AWS_SESSION_TOKEN", "tokenOfTheTests")
	r := start(t, clitest.Command(t, "mrsplit", "-l1", "-d", "s3://test/quoted", clitest.TempFile(t, "a\n")))
	r.expectFailure(t, "Odd (400)")
	if strings.Contains(strings.ToLower(r.stderr.String()), "ofthetests") {
		t.Error(r.stderr.String())
	}
}

func testABusyServerIsOutlasted(t *testing.T) {
	clitest.Output(t, "a\n", "mrcat", "-o", "s3://test/busy")
	var refusals atomic.Int32
	interpose(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodHead && refusals.Add(1) <= 5 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		server.ServeHTTP(w, r)
	})
	t.Setenv("AWS_MAX_ATTEMPTS", "")
	expectContent(t, "s3://test/busy", "a\n")
}

// The proxy makes the bucket public, by signing what comes unsigned.
func testAPublicBucketNeedsNoCredentials(t *testing.T) {
	clitest.Output(t, "a\n", "mrcat", "-o", "s3://test/public")
	keys := aws.Credentials{AccessKeyID: os.Getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY")}
	interpose(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		r.Header.Set("X-Amz-Content-Sha256", "UNSIGNED-PAYLOAD")
		if r.Header.Get("Authorization") != "" || v4.NewSigner().SignHTTP(r.Context(), keys, r, "UNSIGNED-PAYLOAD", "s3", "us-east-1", time.Now()) != nil {
			t.Error("the request is signed already, or cannot be")
		}
		server.ServeHTTP(w, r)
	})
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	expectContent(t, "s3://test/publi?", "a\n")
	start(t, clitest.Command(t, "mrcat", "-o", "s3://test/public")).expectFailure(t, "no credentials were found")
}

func testAnArchivedObjectIsRefusedAtTheStart(t *testing.T) {
	clitest.Output(t, "a\n", "mrcat", "-o", "s3://test/cold/a")
	var restored atomic.Bool
	interpose(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.Header().Set("X-Amz-Storage-Class", "GLACIER")
		if restored.Load() {
			w.Header().Set("X-Amz-Restore", `ongoing-request="false", expiry-date="Fri, 21 Dec 2040 00:00:00 GMT"`)
		} else if r.Header.Get("Range") != "" {
			t.Error("the work has started")
		}
		w.WriteHeader(answer.Code)
		_, _ = io.WriteString(w, strings.ReplaceAll(answer.Body.String(), "STANDARD</StorageClass>", "GLACIER</StorageClass> "))
	})
	for _, url := range []string{"s3://test/cold/a", "s3://test/cold/*"} {
		restored.Store(false)
		start(t, clitest.Command(t, "mrreduce", url)).expectFailure(t, "s3://test/cold/a: the object is archived")
		restored.Store(true)
		expectContent(t, url, "a\n")
	}
}

// The proxy does what Google Cloud Storage does before it checks a signature.
func testAServerMayChangeAcceptEncoding(t *testing.T) {
	interpose(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		r.Header.Set("Accept-Encoding", r.Header.Get("Accept-Encoding")+",x(gfe)")
		server.ServeHTTP(w, r)
	})
	clitest.Output(t, "a\n", "mrcat", "-o", "s3://test/google")
	expectContent(t, "s3://test/googl?", "a\n")
}

func testAQueryOnOneDayFetchesOnlyItsColumns(t *testing.T) {
	clitest.Need(t, "duckdb")
	dir := t.TempDir()
	clitest.Output(t, "", "duckdb", "-c", "COPY (SELECT i % 7 AS n, md5(i::TEXT) || md5((-i)::TEXT) AS wide FROM range(60000) t(i)) TO '"+dir+"/day' (FORMAT parquet)")
	info, err := os.Stat(dir + "/day")
	if err != nil {
		t.Fatal(err)
	}
	clitest.Output(t, "", "mrcat", "--raw", "-o", "s3://test/year/day=200/0.parquet", dir+"/day")
	clitest.Output(t, "", "bash", "-c", `seq 365 | grep -vx 200 | xargs -P4 -I{} mrcat --raw -o s3://test/year/day={}/0.parquet "$0"`,
		clitest.TempFile(t, "PAR1\x15 and nothing that can be read"))
	var requests, fetched atomic.Int64
	interpose(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		var first, last int64
		if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil {
			fetched.Add(last + 1 - first)
		}
		requests.Add(1)
		server.ServeHTTP(w, r)
	})
	clitest.Expect(t, "n_sum\n179994\n", "", "mrreduce", "--where", "day=200", "-a", "sum:n", "s3://test/year")
	t.Logf("%d requests for %d of the day's %d bytes", requests.Load(), fetched.Load(), info.Size())
	if requests.Load() > 12 || fetched.Load() > info.Size()/20 {
		t.Error("that is too much")
	}
}
