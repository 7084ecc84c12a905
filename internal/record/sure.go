package record

// Sure reports whether Accept would accept a row at a glance. Unlike Accept, it is inlined.
func (t *Table) Sure(row int) bool { return int(t.Rows[row+1]-t.Rows[row]) >= t.sureWidth }
