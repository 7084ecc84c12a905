package follow

// decision is what is to be done with a file, or about a cursor that has none, and why.
type decision struct {
	reason
	file     *entry  // nil if the cursor's file was not found
	cursor   *Cursor // nil if the file has none yet
	original *entry  // the file that a repeat repeats
}

// action is what a decision asks for. Its text is what --explain prints.
type action string

const (
	resume   action = "resume" // go on from the cursor
	readNew  action = "read"   // give the file a cursor, and read it
	passOver action = "skip"   // give the file a cursor at its end
	ignore   action = "ignore" // it is no file of this source
	adopt    action = "adopt"  // list the files that are named like this one, and decide again
	keep     action = "wait"   // keep the cursor, in case its file comes back
	forget   action = "forget" // move the cursor to the memory of files that have gone
	stop     action = "gap"    // stop the source, unless SkipGap is set
)

// reason names the rule that made a decision. mrtail(1) lists the names.
type reason struct {
	name   string
	action action
}

// Of a file that has a cursor.
var (
	untouched   = reason{"untouched", resume}
	sameFile    = reason{"same-file", resume}
	sameTime    = reason{"same-time", resume}
	sameContent = reason{"same-content", resume}
	samePlace   = reason{"same-place", resume}
	rotated     = reason{"rotated", resume}
	stillLive   = reason{"live", resume}
	heldOpen    = reason{"held-open", resume}
	touched     = reason{"touched", resume}
	onlyBackup  = reason{"only-backup", stop}
	emptied     = reason{"emptied", stop}
)

// Of a file that has none.
var (
	firstRun   = reason{"first-run", readNew}
	unseen     = reason{"unseen", readNew}
	repeat     = reason{"repeat", passOver}
	history    = reason{"history", passOver}
	forgotten  = reason{"forgotten", passOver}
	packedAway = reason{"packed-away", passOver}
	deleted    = reason{"deleted", ignore}
	unreadable = reason{"unreadable", stop}
)

// Of a file whose name does not make it a copy.
var (
	movedHere  = reason{"moved-here", adopt}
	copiedHere = reason{"copied-here", adopt}
	backup     = reason{"backup", adopt}
	unrelated  = reason{"unrelated", ignore}
	mayBeCopy  = reason{"may-be-copy", stop}
)

// Of a cursor that has no file.
var (
	missing        = reason{"missing", keep}
	missingMidLine = reason{"missing-mid-line", keep}
	agedOut        = reason{"aged-out", forget}
	agedOutMidLine = reason{"aged-out-mid-line", forget}
	excluded       = reason{"excluded", forget}
	nameGoesRound  = reason{"name-goes-round", forget}
	copiedFirst    = reason{"copied-first", forget}
	goneUnread     = reason{"gone-unread", stop}
	truncated      = reason{"truncated", stop}
	gone           = reason{"gone", stop}
)
