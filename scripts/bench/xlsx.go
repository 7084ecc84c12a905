package main

// Rows on a sheet of a million rows. Their target is the bound on memory.
func init() {
	derived("sheet.csv", `head -n 1000001 people.csv >"$1"`, "people.csv")
	derived("sheet.xlsx", `mrmap --csv --to xlsx sheet.csv >"$1"`, "sheet.csv")
	add(
		row{
			name: "mrmap: a sheet of a million rows, in", data: []string{"sheet.xlsx"}, maxMiB: 300, ours: "mrmap --to csv sheet.xlsx",
			peers: []peer{{name: "qsv", command: "qsv excel -q sheet.xlsx", differs: true}}, // it spells dates otherwise
		},
		row{
			name: "mrmap: a sheet of a million rows, out", data: []string{"sheet.csv"}, maxMiB: 300, before: "rm -f out.xlsx",
			ours:  "mrmap --csv --to xlsx sheet.csv",
			peers: []peer{{name: "qsv", command: "qsv to xlsx --quiet out.xlsx sheet.csv; cat out.xlsx", differs: true}},
		},
	)
}
