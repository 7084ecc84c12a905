package extsort

// At returns the key and the value of one record.
func (r Records) At(i int) (key, value []byte) {
	e := &r.entries[i]
	return e.spans[keySide].Bytes(), e.spans[valueSide].Bytes()
}

// Slice returns the records from one index up to another.
func (r Records) Slice(from, to int) Records { return Records{r.entries[from:to], r.size} }
