// Package xlsx turns a sheet of a workbook into TSV, and TSV into a workbook.
//
// excelize writes. It does not read, because its row iterator takes damaged XML for the end of the sheet, and tells
// neither a date from a number nor a formula that was never computed from an empty cell.
package xlsx

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"mrtools/internal/delegate"
	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/temp"
)

// The limits on what a part of the archive may unpack to. Package zip holds each part to the size that it declares.
const (
	largestSheet   = 2048 * memory.MiB
	largestStrings = 512 * memory.MiB // they are held in memory
	largestOther   = 64 * memory.MiB
)

const saveAsXLSX = "save it as xlsx or CSV"

// workbook is what the cells of any sheet refer to.
type workbook struct {
	parts map[string]*zip.File // by their names in lower case
	links []link               // from the main part to the others

	Sheets     []sheet `xml:"sheets>sheet"`
	Properties struct {
		From1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Calculation struct {
		IsDue bool `xml:"fullCalcOnLoad,attr"`
	} `xml:"calcPr"`

	formats []numberFormat // by style
	strings sharedStrings
}

type sheet struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	Link  string `xml:"id,attr"`
}

// link is a relationship between two parts.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// Read writes a sheet as TSV, with a line for each row. An archive is read from its end, so it is first copied.
func Read(out io.Writer, stored io.Reader, options delegate.Sheet) error {
	copied, err := temp.File(options.TempDir)
	if err != nil {
		return err
	}
	defer copied.Close() //nolint:errcheck // it has no name
	size, err := io.Copy(copied, stored)
	if err != nil {
		return temp.Error(options.TempDir, err)
	}
	return readSheet(out, copied, size, options.Name, options.Threads)
}

// readSheet reads the first sheet that is shown, if name is empty.
func readSheet(out io.Writer, stored io.ReaderAt, size int64, name string, threads int) error {
	w, err := openWorkbook(stored, size)
	if err != nil {
		return err
	}
	part, err := w.findSheet(name)
	if err != nil {
		return err
	}
	cells, err := w.open(part, largestSheet)
	if err != nil {
		return err
	}
	defer cells.Close()
	if err := w.readFormats(); err != nil {
		return err
	}
	if err := w.readStrings(threads); err != nil {
		return err
	}
	return w.writeRows(out, cells, threads)
}

func damaged(err error) error { return fmt.Errorf("damaged workbook: %w", err) }

func openWorkbook(stored io.ReaderAt, size int64) (*workbook, error) {
	archive, err := zip.NewReader(stored, size)
	if err != nil {
		return nil, damaged(err)
	}
	w := &workbook{parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		w.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	notWorkbook := hint.Errorf(saveAsXLSX, "this zip archive is not an xlsx workbook")
	if w.parts["_rels/.rels"] == nil {
		return nil, notWorkbook
	}
	if err := w.readLinks(""); err != nil {
		return nil, err
	}
	main := w.linked("officeDocument")
	if path.Ext(main) != ".xml" { // as in xlsb
		return nil, notWorkbook
	}
	if err := decode(w, main, w); err != nil {
		return nil, err
	}
	if len(w.Sheets) == 0 {
		return nil, notWorkbook
	}
	return w, w.readLinks(main)
}

func (w *workbook) open(name string, limit uint64) (io.ReadCloser, error) {
	part := w.parts[strings.ToLower(name)]
	if part == nil {
		return nil, damaged(fmt.Errorf("it has no part %q", name))
	}
	if part.UncompressedSize64 > limit {
		return nil, hint.Errorf("save the sheet as CSV", "the part %q unpacks to more than the limit of %d MiB", name, limit/memory.MiB)
	}
	content, err := part.Open()
	if err != nil {
		return nil, damaged(err)
	}
	return content, nil
}

// decode reads a small part to its end, where its checksum is.
func decode[T any](w *workbook, name string, into *T) error {
	part, err := w.open(name, largestOther)
	if err != nil {
		return err
	}
	defer part.Close()
	content, err := io.ReadAll(part)
	if err == nil {
		err = xml.Unmarshal(content, into)
	}
	if err != nil {
		return damaged(fmt.Errorf("%q: %w", name, err))
	}
	return nil
}

// readLinks finds the parts that one refers to. The archive itself has the empty name.
func (w *workbook) readLinks(from string) error {
	var found struct {
		Links []link `xml:"Relationship"`
	}
	dir, base := path.Split(from)
	err := decode(w, dir+"_rels/"+base+".rels", &found)
	w.links = found.Links
	for i, l := range w.links {
		if !path.IsAbs(l.Target) {
			l.Target = path.Join("/", dir, l.Target)
		}
		w.links[i].Target, w.links[i].Type = l.Target[1:], path.Base(l.Type)
	}
	return err
}

// linked returns the name of the part of some type, or "".
func (w *workbook) linked(partType string) string {
	if i := slices.IndexFunc(w.links, func(l link) bool { return l.Type == partType }); i >= 0 {
		return w.links[i].Target
	}
	return ""
}

// findSheet returns the name of a sheet's part. Excel does not let two sheets differ only in case.
func (w *workbook) findSheet(name string) (part string, err error) {
	tables := map[string]string{} // a chart may have a sheet too
	for _, l := range w.links {
		if l.Type == "worksheet" {
			tables[l.ID] = l.Target
		}
	}
	var names []string
	for _, s := range w.Sheets {
		if tables[s.Link] == "" {
			continue
		}
		if isShown := s.State == "" || s.State == "visible"; name == "" && isShown || strings.EqualFold(s.Name, name) {
			return tables[s.Link], nil
		}
		names = append(names, fmt.Sprintf("%q", s.Name))
	}
	if names == nil {
		return "", errors.New("the workbook has no sheet with cells")
	}
	return "", hint.Errorf("give --sheet one of "+strings.Join(names, ", "), "the workbook has no sheet %q", name)
}
