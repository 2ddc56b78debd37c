package spec

import (
	"slices"
	"strings"
)

// derived returns the further forms of a blocking procedure that flags ask for.
func (p *Procedure) derived(flags []string) []*Procedure {
	info := Param{Base: "MPI_Info", Name: "info", StandardName: "info", Kind: Handle, Direction: In}
	request := Param{Base: "MPI_Request", Stars: "*", Name: "request", StandardName: "request", Kind: Handle, Direction: Out}
	name := strings.TrimSuffix(p.Name, "_c")
	var forms []*Procedure
	for _, flag := range flags {
		form := *p
		form.Stem, form.Form = p.Name, strings.ToUpper(flag[:1])+flag[1:]
		form.Params = slices.DeleteFunc(slices.Clone(p.Params), func(a Param) bool { return a.Base == "MPI_Status" })
		switch flag {
		case "nonblocking":
			form.Name, form.Params = immediate(name), append(form.Params, request)
		case "persistent":
			form.Name, form.Params = name+"_init", append(form.Params, info, request)
		case "split":
			form.Name = name + "_begin"
		default:
			continue
		}
		form.Name += p.Name[len(name):]
		forms = append(forms, &form)
	}
	return forms
}

// immediate turns MPI_Bcast into MPI_Ibcast, and MPI_File_read into MPI_File_iread.
func immediate(name string) string {
	if verb, ok := strings.CutPrefix(name, "MPI_File_"); ok {
		return "MPI_File_i" + verb
	}
	return "MPI_I" + strings.ToLower(strings.TrimPrefix(name, "MPI_"))
}

// markAsync marks the memory that an operation still uses after p has started it.
func (p *Procedure) markAsync() {
	starts := p.Form == "Split" || slices.ContainsFunc(p.Params, func(a Param) bool { return a.Base == "MPI_Request" && a.Direction == Out })
	for i := range p.Params {
		if a := &p.Params[i]; starts && (a.Kind == Buffer || a.IsArray()) {
			a.Async = true
		}
	}
}
