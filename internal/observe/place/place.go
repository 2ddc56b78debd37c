// Package place finds where in a program an MPI call was made.
//
// [Here] is cheap and gives a comparable [Site], which serves as a map key.
// [Site.Place] turns that into names, and is for when a report is written.
package place

import (
	"fmt"
	"path"
	"sync"
)

// A Site is one MPI call in the text of the program. It has meaning only in
// this process. The zero value stands for the library's own work.
type Site struct {
	call   uintptr // in Go, an address in package mpi; in C, the procedure's number plus 1
	caller uintptr // the return address in the program
}

// A Place is a [Site] in words. Whatever is not known is empty.
type Place struct {
	Call     string `json:",omitempty"` // such as Recv, Win.Fence or MPI_Recv
	Function string `json:",omitempty"`
	File     string `json:",omitempty"` // without a Line, the executable or library
	Line     int    `json:",omitempty"`
}

// Where reads like "solve (ring.c:12)". It is empty if nothing is known.
func (p Place) Where() string {
	file := path.Base(p.File)
	if p.Line > 0 {
		file = fmt.Sprint(file, ":", p.Line)
	}
	switch {
	case p.File == "":
		return p.Function
	case p.Function == "":
		return file
	}
	return p.Function + " (" + file + ")"
}

// String reads like "MPI_Recv at solve (ring.c:12)".
func (p Place) String() string {
	call := p.Call
	if call == "" {
		call = "a call"
	}
	if where := p.Where(); where != "" {
		return call + " at " + where
	}
	return call
}

// A Foreign is a face for another language, whose calls are not on Go's stack.
type Foreign interface {
	// Current returns the procedure that the calling thread is in and its
	// return address, or a negative number if it is in none.
	Current() (procedure int, caller uintptr)
	// Describe names what Current returned.
	Describe(procedure int, caller uintptr) Place
}

var foreign Foreign

// Use makes f the source of all sites. It must come before any other call.
func Use(f Foreign) { foreign = f }

// Here returns the site of the MPI call that the calling goroutine is in.
func Here() Site {
	if foreign == nil {
		return goSite()
	}
	return ForeignSite(foreign.Current())
}

// ForeignSite returns the site of a call that a [Foreign] has in hand.
func ForeignSite(procedure int, caller uintptr) Site {
	if procedure < 0 {
		return Site{}
	}
	return Site{uintptr(procedure) + 1, caller}
}

var places sync.Map // of Site to Place

// Place names s. The first time for a site in C, that reads debug information.
func (s Site) Place() Place {
	if s == (Site{}) {
		return Place{}
	}
	if known, ok := places.Load(s); ok {
		return known.(Place)
	}
	var p Place
	if foreign == nil {
		p = goPlace(s)
	} else {
		p = foreign.Describe(int(s.call-1), s.caller)
	}
	places.Store(s, p)
	return p
}
