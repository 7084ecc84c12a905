package memory

// Scratch returns an empty buffer for one thread. It has its cache lines to itself: tiny buffers that
// lie side by side, and belong to different threads, slow all of them down severalfold.
func Scratch() []byte { return make([]byte, 0, 256) }
