package batch

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestInfoSurvivesTheEnvironment(t *testing.T) {
	want := Info{State: "/st", Number: 7, Clock: time.Unix(1700000000, 5).UTC()}
	for _, setting := range want.Env() {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	if got, err := Current(); err != nil || got != want {
		t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
	t.Setenv(ClockVariable, "noon")
	if _, err := Current(); err == nil {
		t.Fatal("a bad clock was accepted")
	}
}

func TestStatesStayInTheDirectory(t *testing.T) {
	for name, want := range map[string]string{"hot": "/st/hot", "/st/hot": "/st/hot", "../hot": "", "/var/hot": ""} {
		if got, err := (Info{State: "/st"}).Path(name); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestAWakeIsServedOnce(t *testing.T) {
	info := Info{State: t.TempDir(), Clock: time.Unix(100, 0)}
	expect := func(err error, want time.Time) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := NextWake(info.State); err != nil || !got.Equal(want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	}
	early, late := filepath.Join(info.State, "early"), filepath.Join(info.State, "late")
	expect(info.WakeAt(late, time.Unix(200, 0)), time.Unix(200, 0))
	expect(info.WakeAt(early, info.Clock), info.Clock)
	expect(info.ServeWakes(), time.Unix(200, 0))
	expect(info.WakeAt(late, time.Time{}), time.Time{})
}
