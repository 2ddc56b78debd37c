module github.com/covey-mpi/covey

go 1.26.0

require golang.org/x/sys v0.51.0
