package xlsx

import (
	"fmt"
	"strings"
)

// This file has the parts of a workbook that is written, but for its sheet. They are those of ECMA-376, part 1.

const (
	mainSpace          = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	relationshipsSpace = `xmlns="http://schemas.openxmlformats.org/package/2006/relationships"`
	relationshipTypes  = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	contentTypes       = "application/vnd.openxmlformats-officedocument.spreadsheetml"

	sheetPart  = "xl/worksheets/sheet1.xml"
	stylesPart = "xl/styles.xml"
)

// fixedParts come first, so that the first bytes of the archive tell what it is.
var fixedParts = [...]struct{ name, content string }{
	{"[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + contentTypes + `.sheet.main+xml"/>` +
		`<Override PartName="/` + sheetPart + `" ContentType="` + contentTypes + `.worksheet+xml"/>` +
		`<Override PartName="/` + stylesPart + `" ContentType="` + contentTypes + `.styles+xml"/></Types>`},
	{"_rels/.rels", `<Relationships ` + relationshipsSpace + `>` +
		`<Relationship Id="rId1" Type="` + relationshipTypes + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook ` + mainSpace + ` xmlns:r="` + relationshipTypes + `">` +
		`<bookViews><workbookView/></bookViews><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`},
	{"xl/_rels/workbook.xml.rels", `<Relationships ` + relationshipsSpace + `>` +
		`<Relationship Id="rId1" Type="` + relationshipTypes + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + relationshipTypes + `/styles" Target="styles.xml"/></Relationships>`},
}

// The styles that every workbook has. Style 0 is the default, and those of the formats come after these.
const (
	headerStyle = 1
	firstStyle  = 2
)

// stylesOf returns the part that gives each of some formats a style.
func stylesOf(formats []string) string {
	const textID, firstOwnID = 49, 164 // of formats
	var codes, styles strings.Builder
	addStyle := func(format, font int) {
		fmt.Fprintf(&styles, `<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`, format, font)
	}
	addStyle(0, 0)
	addStyle(textID, 1)
	for i, format := range formats {
		fmt.Fprintf(&codes, `<numFmt numFmtId="%d" formatCode="%s"/>`, firstOwnID+i, strings.ReplaceAll(format, `"`, "&quot;"))
		addStyle(firstOwnID+i, 0)
	}
	const font = `<sz val="11"/><name val="Calibri"/><family val="2"/></font>`
	return fmt.Sprintf(`<styleSheet %s><numFmts count="%d">%s</numFmts>`, mainSpace, len(formats), &codes) +
		`<fonts count="2"><font>` + font + `<font><b/>` + font + `</fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>` +
		fmt.Sprintf(`<cellXfs count="%d">%s</cellXfs>`, firstStyle+len(formats), &styles) +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
}
