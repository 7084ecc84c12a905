package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go"

	"mrtools/internal/hint"
)

var errChanged = hint.Errorf("run the job again once nothing writes there", "it was replaced or deleted during the job")

// refusal is a server's answer to a request that it did not carry out.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func (r *refusal) Is(target error) bool {
	return r.status == http.StatusNotFound && target == fs.ErrNotExist || r.status == http.StatusForbidden && target == fs.ErrPermission
}

func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return 0
}

const credentialsHint = "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, as for the AWS CLI"

var (
	errNoCredentials = hint.Errorf(credentialsHint, "no credentials were found")
	errArchived      = hint.Errorf("restore it first, as with aws s3api restore-object", "the object is archived, and cannot be read")
)

// foundNoCredentials knows the failure of the last place that the SDK tries.
func foundNoCredentials(err error) bool {
	return strings.Contains(err.Error(), "no EC2 IMDS role found")
}

func credentialsError(err error) error {
	if errors.As(err, new(*processcreds.ProviderError)) { // whose message quotes the program's output
		return hint.Errorf("run it by hand to see why", "the profile's credential_process gave no credentials")
	}
	return hint.Errorf(credentialsHint, "finding the credentials: %s", oneLine(err.Error()))
}

func oneLine(message string) string {
	passwords := regexp.MustCompile(`//[^/\s]*@`)
	return strings.Join(strings.Fields(passwords.ReplaceAllString(message, "//")), " ")
}

// describe words an error of the SDK shortly, and with no credential: a server may quote them back.
func (s *Store) describe(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return err
	}
	if errors.As(err, new(*processcreds.ProviderError)) {
		return credentialsError(err)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return hint.Errorf("check the network, and AWS_ENDPOINT_URL", "no answer from the server: %s", s.redact(ctx, failure.Err.Error()))
	}
	response, hasResponse := errors.AsType[*awshttp.ResponseError](err)
	answer, isAnswer := errors.AsType[smithy.APIError](err)
	if !hasResponse || !isAnswer || response.Response.Response == nil {
		return errors.New(s.redact(ctx, err.Error()))
	}
	r := &refusal{status: response.HTTPStatusCode()}
	switch code := answer.ErrorCode(); code {
	case "NoSuchKey", "NotFound":
		r.message = "no such object"
	case "NoSuchBucket":
		r.message = "no such bucket"
	case "InvalidObjectState":
		return errArchived
	default:
		r.message = s.redact(ctx, fmt.Sprintf("%s (%d): %s", code, r.status, cmp.Or(answer.ErrorMessage(), "the server refused")))
	}
	if r.status == http.StatusForbidden && s.isAnonymous {
		r.message = "no credentials were found, and this is not public"
		return hint.With(r, credentialsHint)
	} else if r.status == http.StatusForbidden {
		return hint.With(r, "check the credentials and their rights; without the right to list, a missing object looks like this too")
	}
	return r
}

func (s *Store) redact(ctx context.Context, message string) string {
	current, _ := s.credentials.Retrieve(ctx) // if there are none, none were sent
	for _, secret := range []string{current.SessionToken, current.SecretAccessKey, current.AccessKeyID} {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "***")
		}
	}
	return oneLine(message)
}
