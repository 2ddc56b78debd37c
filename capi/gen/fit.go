package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/covey-mpi/covey/capi/spec"
)

// accepts says what each decoder may be given, as a pattern for each C parameter.
// A pattern is a list of traits that the parameter must have; see [traits]. A bar
// separates alternatives.
var accepts = map[string][]string{
	"marshal.AsInt":         {"value int"},
	"marshal.AsBool":        {"value logical"},
	"marshal.AsCount":       {"value count"},
	"marshal.AsLarge":       {},
	"marshal.AsIntegers":    {},
	"marshal.AsAddress":     {"pointer|array|callback"},
	"marshal.AsRealAddress": {"memory"},
	"marshal.AsString":      {"pointer in string"},
	"marshal.AsStrings":     {"array in string"},
	"marshal.AsOutString":   {"pointer out string|memory"},
	"marshal.AsOutInt":      {"pointer written int"},
	"marshal.AsOptionalInt": {"pointer written int"},
	"marshal.AsInts":        {"array int"},
	"marshal.AsOutAddress":  {"out returned|attribute"},
	"marshal.AsHandle":      {"value handle"},
	"marshal.AsOutHandle":   {"pointer written handle"},
	"marshal.AsHandles":     {"array handle"},
	"marshal.AsBuffer":      bufferPatterns,
	"marshal.AsStatus":      {"pointer status !MPI_STATUS_IGNORE"},
	"marshal.AsOutStatus":   {"out status MPI_STATUS_IGNORE|MPI_STATUSES_IGNORE"},
	"marshal.AsComm":        {"value MPI_Comm"},
	"marshal.AsOutComm":     {"pointer out MPI_Comm"},
	"marshal.AsGroup":       {"value MPI_Group"},
	"marshal.AsOutGroup":    {"pointer out MPI_Group"},
	"marshal.AsRequest":     {"value MPI_Request"},
	"marshal.AsOutRequest":  {"pointer MPI_Request"},
	"marshal.AsDatatype":    {"value MPI_Datatype"},
	"marshal.AsErrhandler":  {"value MPI_Errhandler"},
	"marshal.AsInfo":        {"value MPI_Info"},
	"marshal.AsRealInfo":    {"value MPI_Info"},
	"marshal.AsOp":          {"value MPI_Op"},
	"marshal.AsWin":         {"value MPI_Win"},

	"collectives.AsBlocks":          {"buffer", "value count", "value MPI_Datatype"},
	"collectives.AsVBlocks":         {"buffer", "array count", "array displacement", "MPI_Datatype"},
	"collectives.AsReduction":       {"in buffer MPI_IN_PLACE", "out buffer"},
	"collectives.AsOperation":       {"value MPI_Datatype", "value MPI_Op"},
	"collectives.AsForm":            {},
	"collectives.AsFormNonblocking": {"out MPI_Request"},
	"collectives.AsFormPersistent":  {"value MPI_Info", "out MPI_Request"},
	"communicators.AsNoParent":      {"value MPI_Errhandler"},
	"files.AsFile":                  {"value MPI_File"},
	"files.AsFileOrNull":            {"value MPI_File"},
	"files.AsFileData":              bufferPatterns,
	"files.AsFileForm":              {"out MPI_STATUS_IGNORE"},
	"files.AsFileFormNonblocking":   {"out MPI_Request"},
	"files.AsFileFormSplit":         {},
	"infos.AsInfoKey":               {"pointer in string"},
	"processes.AsErrorCodes":        {"array out error"},
	"sessions.AsSession":            {"value MPI_Session"},
	"sessions.AsNewSession":         {"value MPI_Errhandler"},
	"tools.AsTools":                 {},
	"tools.AsCvar":                  {"value MPI_T_cvar_handle"},
	"tools.AsPvarSession":           {"value MPI_T_pvar_session"},
	"topologies.AsGrid":             {"value MPI_Comm"},
	"topologies.AsGraph":            {"value MPI_Comm"},
	"topologies.AsDistGraph":        {"value MPI_Comm"},
	"windows.AsAssertion":           {"value assertion"},
	"windows.AsTarget":              {"value rank", "value displacement", "value count", "value MPI_Datatype"},
}

var bufferPatterns = []string{"buffer !MPI_IN_PLACE", "value count", "value MPI_Datatype"}

// methodNeeds says what a parameter must be for a procedure to call a method on it.
var methodNeeds = map[string]string{"Set": "written", "Store": "written", "SetBool": "written logical"}

// traits returns the direction, kind, C type and sentinels of a, and its shape: value,
// pointer or array. Any kind of integer is also "int", and out and inout are "written".
func traits(a spec.Param) []string {
	all := append([]string{string(a.Direction), string(a.Kind), a.Base}, a.Sentinels...)
	for trait, has := range map[string]bool{
		"value": !a.IsPointer(), "pointer": a.IsPointer() && !a.IsArray(), "array": a.IsArray(),
		"int": a.Kind.IsInteger(), "written": a.Direction != spec.In,
	} {
		if has {
			all = append(all, trait)
		}
	}
	return all
}

// matches reports whether a has each trait of a pattern, and none that starts with "!".
func matches(a spec.Param, pattern string) bool {
	own := traits(a)
	for word := range strings.FieldsSeq(pattern) {
		alternatives, forbidden := strings.CutPrefix(word, "!")
		if forbidden == slices.ContainsFunc(strings.Split(alternatives, "|"), func(t string) bool { return slices.Contains(own, t) }) {
			return false
		}
	}
	return true
}

// checkFit returns an error if the table contradicts the decoder of some parameters, or
// the methods that a procedure calls on the decoded value.
func checkFit(decoder string, params []spec.Param, methods []string) error {
	patterns, known := accepts[decoder]
	if !known || len(patterns) != len(params) {
		return fmt.Errorf("capi/gen/fit.go must say which %d parameters %s accepts", len(params), decoder)
	}
	for i, a := range params {
		if !matches(a, patterns[i]) {
			return fmt.Errorf("%s takes %q, but %s is %s %s", decoder, patterns[i], a.Name, a.Direction, a.Kind)
		}
	}
	if len(params) != 1 || !params[0].IsPointer() {
		return nil
	}
	a := params[0]
	for i, method := range methods {
		readsFirst := i == 0 && (method == "Get" || method == "Load")
		if !matches(a, methodNeeds[method]) || readsFirst && a.Direction == spec.Out {
			return fmt.Errorf("it calls %s on %s, which is %s %s", method, a.Name, a.Direction, a.Kind)
		}
	}
	return nil
}
