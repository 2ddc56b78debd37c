package files

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/internal/file"
)

// A FileForm says which procedure of a file access was called, and takes the
// parameter that this one ends with.
type FileForm struct {
	status marshal.OutStatus
	out    marshal.OutRequest // null unless the form is nonblocking
	split  bool
}

// AsFileForm decodes the form of MPI_File_read_all and its like.
func AsFileForm(c *marshal.Call, status marshal.Param) FileForm {
	return FileForm{status: c.AsOutStatus(status)}
}

// AsFileFormNonblocking decodes the form of MPI_File_iread_all and its like.
func AsFileFormNonblocking(c *marshal.Call, request marshal.Param) FileForm {
	return FileForm{out: c.AsOutRequest(request)}
}

// AsFileFormSplit decodes the form of MPI_File_read_all_begin and its like.
func AsFileFormSplit(c *marshal.Call) FileForm { return FileForm{split: true} }

func (f *File) transfer(way file.Direction, collective bool, place positioning, offset int, data FileData, form FileForm) error {
	switch {
	case form.split:
		return f.begin(way, place, offset, data)
	case form.out.Address != 0:
		return f.access(way, collective, place, offset, data).start(form.out)
	}
	return f.access(way, collective, place, offset, data).run(form.status)
}

// FileReadAt is MPI_File_read_at.
func FileReadAt(f *File, offset int, data FileData, form FileForm) error {
	return f.transfer(file.Read, false, explicit, offset, data, form)
}

// FileWriteAt is MPI_File_write_at.
func FileWriteAt(f *File, offset int, data FileData, form FileForm) error {
	return f.transfer(file.Write, false, explicit, offset, data, form)
}

// FileReadAtAll is MPI_File_read_at_all.
func FileReadAtAll(f *File, offset int, data FileData, form FileForm) error {
	return f.transfer(file.Read, true, explicit, offset, data, form)
}

// FileReadAtAllEnd is MPI_File_read_at_all_end.
func FileReadAtAllEnd(f *File, _ marshal.Address, status marshal.OutStatus) error {
	return f.end(file.Read, explicit, status)
}

// FileWriteAtAll is MPI_File_write_at_all.
func FileWriteAtAll(f *File, offset int, data FileData, form FileForm) error {
	return f.transfer(file.Write, true, explicit, offset, data, form)
}

// FileWriteAtAllEnd is MPI_File_write_at_all_end.
func FileWriteAtAllEnd(f *File, _ marshal.Address, status marshal.OutStatus) error {
	return f.end(file.Write, explicit, status)
}

// FileRead is MPI_File_read.
func FileRead(f *File, data FileData, form FileForm) error {
	return f.transfer(file.Read, false, individual, 0, data, form)
}

// FileWrite is MPI_File_write.
func FileWrite(f *File, data FileData, form FileForm) error {
	return f.transfer(file.Write, false, individual, 0, data, form)
}

// FileReadAll is MPI_File_read_all.
func FileReadAll(f *File, data FileData, form FileForm) error {
	return f.transfer(file.Read, true, individual, 0, data, form)
}

// FileReadAllEnd is MPI_File_read_all_end.
func FileReadAllEnd(f *File, _ marshal.Address, status marshal.OutStatus) error {
	return f.end(file.Read, individual, status)
}

// FileWriteAll is MPI_File_write_all.
func FileWriteAll(f *File, data FileData, form FileForm) error {
	return f.transfer(file.Write, true, individual, 0, data, form)
}

// FileWriteAllEnd is MPI_File_write_all_end.
func FileWriteAllEnd(f *File, _ marshal.Address, status marshal.OutStatus) error {
	return f.end(file.Write, individual, status)
}

// FileReadShared is MPI_File_read_shared.
func FileReadShared(f *File, data FileData, form FileForm) error {
	return f.transfer(file.Read, false, sharedPointer, 0, data, form)
}

// FileWriteShared is MPI_File_write_shared.
func FileWriteShared(f *File, data FileData, form FileForm) error {
	return f.transfer(file.Write, false, sharedPointer, 0, data, form)
}

// FileReadOrdered is MPI_File_read_ordered.
func FileReadOrdered(f *File, data FileData, form FileForm) error {
	return f.transfer(file.Read, true, rankOrder, 0, data, form)
}

// FileReadOrderedEnd is MPI_File_read_ordered_end.
func FileReadOrderedEnd(f *File, _ marshal.Address, status marshal.OutStatus) error {
	return f.end(file.Read, rankOrder, status)
}

// FileWriteOrdered is MPI_File_write_ordered.
func FileWriteOrdered(f *File, data FileData, form FileForm) error {
	return f.transfer(file.Write, true, rankOrder, 0, data, form)
}

// FileWriteOrderedEnd is MPI_File_write_ordered_end.
func FileWriteOrderedEnd(f *File, _ marshal.Address, status marshal.OutStatus) error {
	return f.end(file.Write, rankOrder, status)
}
