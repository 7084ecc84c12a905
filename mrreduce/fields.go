package mrreduce

import (
	"slices"
	"strconv"
	"strings"

	"mrtools/internal/aggregate"
	"mrtools/internal/expr"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// wholeLine is the name of a field that is all of a record. No column can have it.
const wholeLine = "\n"

// fields says where the values that a job needs come from.
type fields struct {
	program *expr.Program
	columns map[string]int // of the aggregates' fields, by the names that the options give them
	picked  map[string]int // see pickedColumn
	keyList schema.List
	isOpen  bool // every field of a record may be used

	required map[int]*schema.Type // by column; see requireOneType
	kinds    []*schema.Type       // as in inputNames.kinds

	keys    choice
	texts   []choice // for each of the plan's TextFields
	numbers []int    // the program's handle for each of the plan's NumberFields

	mayBeTimes []timesField

	times      []choice // several hold a date and a time of day
	timeColumn int      // the first of them
	firstTime  []byte   // nil unless it is a field of the first record
}

// timesField is one of the NumberFields that may turn out to hold times.
type timesField struct {
	input int
	kind  *expr.OrderedKind
	texts int // the program's handle
}

// findOperand returns the column of an aggregate's field, or of the expression in its place.
func (f *fields) findOperand(spelling string, first *record.Origin) (column int, err error) {
	if aggregate.IsExpression(spelling) && !first.Has(spelling) {
		return f.program.AddExpression("-a", spelling)
	}
	return f.program.ParseColumn(spelling)
}

// findFields looks up all that the plan needs, and declares it to the program.
func findFields(q *query, first *record.Origin, program *expr.Program) (f *fields, err error) {
	f = &fields{program: program, columns: map[string]int{}, picked: map[string]int{}, required: map[int]*schema.Type{}}
	if q.plan.Keyed {
		if f.keyList, err = program.ParseList(q.keyList); err != nil {
			return nil, err
		}
		if err := f.keepKeyTypes(q, first); err != nil {
			return nil, err
		}
		f.keys = f.choose(f.keyList)
	}
	if q.Pivot != "" {
		if _, err := program.ParseColumn(q.Pivot); err != nil {
			return nil, err
		}
	}
	if err := f.checkOrderedKeys(q, first); err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(q.plan.NumberFields, q.plan.TextFields) {
		if _, isFound := f.columns[name]; isFound || name == wholeLine {
			continue
		}
		if f.columns[name], err = f.findOperand(name, first); err != nil {
			return nil, err
		}
	}
	for input, name := range q.plan.NumberFields {
		column := f.columns[name]
		if kind := q.plan.Kind(input); kind != nil {
			f.numbers = append(f.numbers, program.NumbersOrTimes(column, kind))
			if !program.HoldsNumbers(column) {
				f.mayBeTimes = append(f.mayBeTimes, timesField{input, kind, program.Texts(column)})
			}
		} else {
			f.numbers = append(f.numbers, program.Numbers(column))
		}
	}
	for i, name := range q.plan.TextFields {
		list := schema.List{schema.One(f.columns[name])}
		if name == wholeLine {
			list = wholeRecord(program)
		} else if q.plan.Picked[i] {
			list[0] = schema.One(f.pickedColumn(q, first, name))
		}
		f.texts = append(f.texts, f.choose(list))
	}
	if q.Time != "" {
		err = f.findTime(q.Time, first)
	}
	return f, err
}

// onlyGiveExtremes reports whether the result is the least and the greatest of some fields, among all records.
func (f *fields) onlyGiveExtremes(q *query) bool {
	isOther := func(s aggregate.Spec) bool {
		return s.Op != "min" && s.Op != "max" || f.program.Computed(f.columns[s.Field])
	}
	return !q.plan.Keyed && !q.plan.Windowed && f.program.LeavesRecordsAlone() && !slices.ContainsFunc(q.Aggregates, isOther)
}

// wholeRecord returns all fields, those of --set included.
func wholeRecord(program *expr.Program) schema.List {
	if list := program.ChooseAll(false); list != nil {
		return list
	}
	return schema.List{{End: schema.Open}}
}

func (f *fields) findTime(spelling string, first *record.Origin) error {
	list, err := f.program.ParseList(spelling)
	if err != nil {
		return err
	}
	for _, column := range list.Columns(first.Width()) {
		f.times = append(f.times, f.choose(schema.List{{First: column, End: column + 1}}))
	}
	f.timeColumn = list[0].First
	if len(f.times) == 1 && !f.program.Computed(f.timeColumn) {
		f.firstTime = first.FirstValue(f.timeColumn)
	}
	return nil
}

// choose joins neighbouring fields of the input into one part, so that they need not be copied.
func (f *fields) choose(list schema.List) (c choice) {
	f.isOpen = f.isOpen || list.IsOpen()
	for _, r := range list {
		switch last := len(c) - 1; {
		case f.program.Computed(r.First):
			c = append(c, part{computed: true, handle: f.program.Texts(r.First)})
		case last >= 0 && !c[last].computed && c[last].End == r.First:
			c[last].End = r.End
		default:
			c = append(c, part{Range: r})
		}
	}
	return c
}

// name returns what the input or --set calls a column, or else its spelling.
func (f *fields) name(first *record.Origin, column int, spelling string) string {
	if name := f.program.Column(column).Name; name != "" || first.IsNamed() {
		return name
	}
	return spelling
}

func (f *fields) names(q *query, first *record.Origin) (chosen inputNames) {
	for _, spec := range q.Aggregates {
		kind := new(schema.Unknown)
		if column, found := f.columns[spec.Field]; found {
			if picked, isPicked := f.picked[spec.Field]; isPicked {
				column = picked
			}
			spec.Field, kind = f.name(first, column, spec.Field), f.typeOf(column)
		}
		if aggregate.IsExpression(spec.Field) {
			spec.Field = strings.ReplaceAll(spec.Field, string([]byte{q.plan.Separator}), " ")
		}
		chosen.fields = append(chosen.fields, spec.Field)
		chosen.fieldKinds = append(chosen.fieldKinds, *kind)
		f.kinds = append(f.kinds, kind)
	}
	if f.keyList.IsOpen() && !first.IsNamed() {
		return chosen
	}
	var keys []string
	for i, column := range f.keyList.Columns(first.Width()) {
		kind := f.typeOf(column)
		keys = append(keys, f.name(first, column, strconv.Itoa(column+1)))
		chosen.keyKinds = append(chosen.keyKinds, *kind)
		f.kinds = slices.Insert(f.kinds, i, kind)
	}
	chosen.keys = strings.Join(keys, string([]byte{q.plan.Separator}))
	return chosen
}

// recordNames returns the names of a whole record's fields, or "" for each that has none.
func recordNames(program *expr.Program, first *record.Origin) (names []string) {
	for _, r := range wholeRecord(program) {
		if r.End == schema.Open {
			r.End = first.Width()
		}
		for column := r.First; column < r.End; column++ {
			names = append(names, program.Column(column).Name)
		}
	}
	return names
}
