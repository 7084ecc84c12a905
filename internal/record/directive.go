package record

import "bytes"

// FieldsDirective starts the line by which a W3C log names the fields of the lines that follow, up to the next one.
const FieldsDirective = "#Fields:"

// LastDirective returns the last such line among some whole lines, without its LF, or nil.
func LastDirective(lines []byte) (directive []byte) {
	for at := 0; ; at++ {
		next := bytes.Index(lines[at:], []byte(FieldsDirective))
		if next < 0 {
			return directive
		}
		at += next
		if at == 0 || lines[at-1] == '\n' {
			directive, _, _ = bytes.Cut(lines[at:], []byte{'\n'})
		}
	}
}

// Directive returns the LastDirective of the stored block that this one was made from.
func (b *Block) Directive() []byte {
	for b.Parent != nil {
		b = b.Parent
	}
	return b.LastDirective
}
