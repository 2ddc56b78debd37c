package main

import (
	"slices"
	"strings"
)

// derived returns the further forms of a blocking procedure that flags ask for.
func (p *procedure) derived(flags []string) []*procedure {
	info, request := param{base: "MPI_Info", name: "info"}, param{base: "MPI_Request", stars: "*", name: "request"}
	name := strings.TrimSuffix(p.name, "_c")
	var forms []*procedure
	for _, flag := range flags {
		form := *p
		form.stem, form.form = p.name, capitalised(flag)
		form.params = slices.DeleteFunc(slices.Clone(p.params), func(a param) bool { return a.base == "MPI_Status" })
		switch flag {
		case "nonblocking":
			form.name, form.params = immediate(name), append(form.params, request)
		case "persistent":
			form.name, form.params = name+"_init", append(form.params, info, request)
		case "split":
			form.name = name + "_begin"
		default:
			continue
		}
		form.name += p.name[len(name):]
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
