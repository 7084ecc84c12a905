package decimal

// StartsLike reports whether text starts like shape, in which a 9 stands for any digit.
func StartsLike[T string | []byte](text T, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if text[i] != shape[i] && (shape[i] != '9' || text[i]-'0' > 9) {
			return false
		}
	}
	return true
}
