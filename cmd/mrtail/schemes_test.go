package main

import (
	"strings"
)

// scheme is a way to rotate a log. Its scripts run in the log's directory, after schemeHelpers.
type scheme struct {
	name   string
	needs  string // programs
	setup  string
	live   string // the name that is followed; app.log if empty
	glob   string // one that matches the copies too; * if empty
	rotate string

	write  string   // a script that logs its stdin; if empty, the test adds to the file itself
	file   string   // that file, if it is not live
	daemon []string // a logger that reads its stdin and rotates on SIGALRM
	sync   string   // runs before each poll

	onlyGlob  bool // no one name is ever live
	truncates bool
	primed    bool // its copies look like another log's until one has been seen to hold known lines
}

// $n counts the rotations. The days cross the end of a year.
const schemeHelpers = `
day() { date -ud "2026-12-28 $n days" "+$1"; }
# pack compresses as a logging library does: the copy gets a new time.
pack() { gzip <"$1" >"${2:-$1.gz}"; rm "$1"; }
# raise renames PREFIX 1 SUFFIX to PREFIX 2 SUFFIX and so on, and keeps five.
raise() { for i in 4 3 2 1; do [ ! -e "$1$i$2" ] || mv "$1$i$2" "$1$((i + 1))$2"; done; }
# lower makes room at 5, and prints the next free number.
lower() {
	if [ -e "${1}5$2" ]; then for i in 2 3 4 5; do mv "$1$i$2" "$1$((i - 1))$2"; done; fi
	i=1; while [ -e "$1$i$2" ]; do i=$((i + 1)); done; echo $i
}
keep5() { while [ $# -gt 5 ]; do rm "$1"; shift; done; }
# Real programs get a new hour from their time zone. cronolog ends with 3, and moves only a link that it has made itself.
chrono() { rm -f app.log; TZ=UTC$((20 - 2 * n)) cronolog "$@" || [ $? = 3 ]; }
turn() {
	printf '%s\n' "$PWD/app.log {" "su $(id -un) $(id -gn)" missingok 'rotate 5' "$@" '}' >"$scratch/conf"
	chmod 644 "$scratch/conf"
	TZ=UTC$((20 - n)) logrotate -f -s "$scratch/status" "$scratch/conf"
}
`

// logrotated runs the real program with some directives, separated by commas.
func logrotated(directives string) scheme {
	s := scheme{
		name: "logrotate " + directives, needs: "logrotate", setup: "mkdir old",
		rotate:    `turn "` + strings.ReplaceAll(directives, ", ", `" "`) + `"`,
		truncates: strings.Contains(directives, "copytruncate"),
	}
	s.primed = s.truncates && strings.HasSuffix(directives, "extension .log")
	return s
}

func compressedBy(program, ending string) scheme {
	s := logrotated("create, compress, compresscmd $(command -v " + program + "), compressoptions -c, compressext " + ending)
	s.name, s.needs = "logrotate "+program, "logrotate "+program
	return s
}

func rsynced(options, rotate string) scheme {
	return scheme{
		name: "rsync " + options + " of " + rotate, needs: "rsync logrotate", setup: "mkdir ../remote", file: "../remote/app.log",
		rotate: "cd ../remote; turn create " + rotate, sync: "rsync --modify-window=-1 --delete " + options + " ../remote/ .",
		truncates: strings.Contains(options, "inplace"), primed: strings.Contains(rotate, "extension"),
	}
}

var schemes = []scheme{
	logrotated("create"),
	logrotated("nocreate"),
	logrotated("create, compress"),
	logrotated("nocreate, compress"),
	logrotated("create, compress, delaycompress"),
	logrotated("create, compress, start 0, notifempty"),
	logrotated("create, compress, shred, shredcycles 1"),
	logrotated("create, extension .log"),
	logrotated("create, compress, extension .log"),
	logrotated("nocreate, compress, delaycompress, extension .log"),
	logrotated("create, addextension .txt"),
	logrotated("create, dateext, dateformat -%Y%m%d%H"),
	logrotated("create, compress, delaycompress, dateext, dateformat -%Y-%m-%d-%H, extension .log"),
	logrotated("create, compress, dateext, dateformat $(day .%d%m%Y)"),
	logrotated("create, dateext, dateformat _$((202700 + n))"),
	logrotated("create, olddir old"),
	logrotated("create, compress, olddir old"),
	logrotated("renamecopy"),
	logrotated("renamecopy, compress"),
	logrotated("renamecopy, olddir old"),
	logrotated("copytruncate"),
	logrotated("copytruncate, compress"),
	logrotated("copytruncate, compress, delaycompress"),
	logrotated("copytruncate, olddir old"),
	logrotated("copytruncate, extension .log"),
	logrotated("copytruncate, dateext, dateformat $(date -ud \"2026-10-01 $n months\" +-%Y%m)"),
	compressedBy("zstd", ".zst"),
	compressedBy("xz", ".xz"),
	compressedBy("bzip2", ".bz2"),
	compressedBy("lz4", ".lz4"),
	{name: "savelog", needs: "savelog", rotate: "savelog -q -t -c 6 app.log"},

	{name: "log4j RollingFileAppender", rotate: "raise app.log.; mv app.log app.log.1; : >app.log"},
	{name: "log4j DailyRollingFileAppender", rotate: "mv app.log app.log.$(day %F); : >app.log"},
	{name: "log4j 2, counting up", rotate: "mv app.log app-$(lower app- .log).log; : >app.log"},
	{name: "log4j 2, counting up after the extension", rotate: "mv app.log app.log.$(lower app.log.); : >app.log"},
	{name: "log4j 2, counting up, gzip", rotate: "to=app-$(lower app- .log.gz).log; mv app.log $to; : >app.log; pack $to"},
	{
		name:   "log4j 2, a directory a month",
		rotate: "mkdir -p $(day %Y-%m); to=$(day %Y-%m/app-%m-%d-%Y-1.log); mv app.log $to; : >app.log; pack $to",
	},
	{name: "logback FixedWindowRollingPolicy", rotate: "raise app. .log.gz; mv app.log app.1.log; pack app.1.log; : >app.log"},
	{
		name: "logback SizeAndTimeBasedRollingPolicy", setup: "mkdir archive",
		rotate: "mv app.log app.log$RANDOM.tmp; : >app.log; pack app.log*.tmp archive/app.2027-01-0$((1 + n / 12)).$((n % 12)).log.gz",
	},
	{name: "lumberjack", rotate: "to=app-$(day %FT10-00-00.000).log; mv app.log $to; : >app.log; pack $to; keep5 app-*"},
	{name: "log4net, by month name", rotate: "mv app.log app.log$(day %d%b%Y); : >app.log"},

	{name: "svlogd", needs: "svlogd", live: "current", setup: "echo n5 >config", glob: "[@c][4u]*", daemon: []string{"svlogd", "."}},
	{name: "svlogd, gzip", needs: "svlogd", live: "current", setup: `printf 'n5\n!gzip\n' >config`, glob: "[@c][4u]*", daemon: []string{"svlogd", "."}},
	{name: "multilog", needs: "multilog", live: "current", daemon: []string{"multilog", "n6", "."}},

	{name: "cronolog, a symbolic link", needs: "cronolog", write: `chrono -S "$PWD/app.log" "$PWD/app-%Y%m%d%H.log"`},
	{
		name: "cronolog, a directory an hour", needs: "cronolog", glob: "*/*/*/*/*.log",
		write: `chrono -S "$PWD/app.log" "$PWD/%Y/%m/%d/%H/access.log"`,
	},
	{name: "cronolog, a hard link", needs: "cronolog", write: `chrono -H "$PWD/app.log" "$PWD/web.%Y-%m-%d-%H"`},
	{
		name: "cronolog, gzip from cron", needs: "cronolog", glob: "app-*.log", onlyGlob: true,
		write: `chrono app-%Y%m%d%H.log`, rotate: "for f in app-*.log; do [ ! -e $f ] || gzip $f; done",
	},
	{name: "rotatelogs -L", needs: "rotatelogs", write: "rotatelogs -L app.log access 31536000 $((n * 2 * 525600))"},
	{name: "rotatelogs, dated", needs: "rotatelogs", glob: "access.*.log", onlyGlob: true, write: "rotatelogs access.%Y-%m-%d.log 86400 $((n * 2880))"},
	{name: "a link, and gzip", setup: "ln -s app_$(day %F).txt app.log", rotate: "old=$(readlink app.log); n=$((n + 1)); to=app_$(day %F).txt; : >$to; ln -sf $to app.log; gzip $old"},
	{name: "a link to a file a weekday", setup: "ln -s pg-$(day %a).log app.log", rotate: "n=$((n + 1)); to=pg-$(day %a).log; rm -f $to; : >$to; ln -sf $to app.log"},

	{name: "Docker json-file", live: "0a12f-json.log", rotate: "f=0a12f-json.log; raise $f.; mv $f $f.1; : >$f"},
	{name: "Docker, compress", live: "0a12f-json.log", rotate: "f=0a12f-json.log; raise $f. .gz; mv $f $f.1; : >$f; pack $f.1"},
	{name: "Kubernetes, the pod's file", live: "0.log", rotate: kubeletRotation},
	{
		name: "Kubernetes, the container's link", setup: "mkdir -p ../pods/ns_web_17/web; ln -s ../pods/ns_web_17/web/0.log app.log",
		rotate: "cd ../pods/ns_web_17/web; " + kubeletRotation,
	},

	rsynced("-a", "nocompress"),
	rsynced("-a", "compress delaycompress"),
	rsynced("-a", `"extension .log"`),
	rsynced("-a --inplace", `dateext "dateformat -%Y%m%d%H"`),

	{name: "mv and gzip by hand", rotate: "to=saved-$(day %F); mv app.log $to; gzip $to; : >app.log", primed: true},
	{name: "cp and truncate by hand", rotate: "raise app.log.; cp app.log app.log.1; : >app.log", truncates: true},
	{name: "a backup before each rotation", needs: "logrotate", rotate: "cp app.log app.log.$(day %Y%m%d); turn create compress"},
}

const kubeletRotation = `shopt -s nullglob; keep5 0.log.*; for f in 0.log.*[0-9]; do pack $f; done
	mv 0.log 0.log.$(day %Y%m%d-120000); : >0.log`
