package capi

import "github.com/covey-mpi/covey/internal/file"

// FileReadAt is MPI_File_read_at.
func FileReadAt(f *File, offset int, data FileData, status OutStatus) error {
	return f.access(file.Read, false, explicit, offset, data).run(status)
}

// FileIreadAt is MPI_File_iread_at.
func FileIreadAt(f *File, offset int, data FileData, out OutRequest) error {
	return f.access(file.Read, false, explicit, offset, data).start(out)
}

// FileWriteAt is MPI_File_write_at.
func FileWriteAt(f *File, offset int, data FileData, status OutStatus) error {
	return f.access(file.Write, false, explicit, offset, data).run(status)
}

// FileIwriteAt is MPI_File_iwrite_at.
func FileIwriteAt(f *File, offset int, data FileData, out OutRequest) error {
	return f.access(file.Write, false, explicit, offset, data).start(out)
}

// FileReadAtAll is MPI_File_read_at_all.
func FileReadAtAll(f *File, offset int, data FileData, status OutStatus) error {
	return f.access(file.Read, true, explicit, offset, data).run(status)
}

// FileIreadAtAll is MPI_File_iread_at_all.
func FileIreadAtAll(f *File, offset int, data FileData, out OutRequest) error {
	return f.access(file.Read, true, explicit, offset, data).start(out)
}

// FileReadAtAllBegin is MPI_File_read_at_all_begin.
func FileReadAtAllBegin(f *File, offset int, data FileData) error {
	return f.begin(file.Read, explicit, offset, data)
}

// FileReadAtAllEnd is MPI_File_read_at_all_end.
func FileReadAtAllEnd(f *File, _ Address, status OutStatus) error {
	return f.end(file.Read, explicit, status)
}

// FileWriteAtAll is MPI_File_write_at_all.
func FileWriteAtAll(f *File, offset int, data FileData, status OutStatus) error {
	return f.access(file.Write, true, explicit, offset, data).run(status)
}

// FileIwriteAtAll is MPI_File_iwrite_at_all.
func FileIwriteAtAll(f *File, offset int, data FileData, out OutRequest) error {
	return f.access(file.Write, true, explicit, offset, data).start(out)
}

// FileWriteAtAllBegin is MPI_File_write_at_all_begin.
func FileWriteAtAllBegin(f *File, offset int, data FileData) error {
	return f.begin(file.Write, explicit, offset, data)
}

// FileWriteAtAllEnd is MPI_File_write_at_all_end.
func FileWriteAtAllEnd(f *File, _ Address, status OutStatus) error {
	return f.end(file.Write, explicit, status)
}

// FileRead is MPI_File_read.
func FileRead(f *File, data FileData, status OutStatus) error {
	return f.access(file.Read, false, individual, 0, data).run(status)
}

// FileIread is MPI_File_iread.
func FileIread(f *File, data FileData, out OutRequest) error {
	return f.access(file.Read, false, individual, 0, data).start(out)
}

// FileWrite is MPI_File_write.
func FileWrite(f *File, data FileData, status OutStatus) error {
	return f.access(file.Write, false, individual, 0, data).run(status)
}

// FileIwrite is MPI_File_iwrite.
func FileIwrite(f *File, data FileData, out OutRequest) error {
	return f.access(file.Write, false, individual, 0, data).start(out)
}

// FileReadAll is MPI_File_read_all.
func FileReadAll(f *File, data FileData, status OutStatus) error {
	return f.access(file.Read, true, individual, 0, data).run(status)
}

// FileIreadAll is MPI_File_iread_all.
func FileIreadAll(f *File, data FileData, out OutRequest) error {
	return f.access(file.Read, true, individual, 0, data).start(out)
}

// FileReadAllBegin is MPI_File_read_all_begin.
func FileReadAllBegin(f *File, data FileData) error {
	return f.begin(file.Read, individual, 0, data)
}

// FileReadAllEnd is MPI_File_read_all_end.
func FileReadAllEnd(f *File, _ Address, status OutStatus) error {
	return f.end(file.Read, individual, status)
}

// FileWriteAll is MPI_File_write_all.
func FileWriteAll(f *File, data FileData, status OutStatus) error {
	return f.access(file.Write, true, individual, 0, data).run(status)
}

// FileIwriteAll is MPI_File_iwrite_all.
func FileIwriteAll(f *File, data FileData, out OutRequest) error {
	return f.access(file.Write, true, individual, 0, data).start(out)
}

// FileWriteAllBegin is MPI_File_write_all_begin.
func FileWriteAllBegin(f *File, data FileData) error {
	return f.begin(file.Write, individual, 0, data)
}

// FileWriteAllEnd is MPI_File_write_all_end.
func FileWriteAllEnd(f *File, _ Address, status OutStatus) error {
	return f.end(file.Write, individual, status)
}

// FileReadShared is MPI_File_read_shared.
func FileReadShared(f *File, data FileData, status OutStatus) error {
	return f.access(file.Read, false, sharedPointer, 0, data).run(status)
}

// FileIreadShared is MPI_File_iread_shared.
func FileIreadShared(f *File, data FileData, out OutRequest) error {
	return f.access(file.Read, false, sharedPointer, 0, data).start(out)
}

// FileWriteShared is MPI_File_write_shared.
func FileWriteShared(f *File, data FileData, status OutStatus) error {
	return f.access(file.Write, false, sharedPointer, 0, data).run(status)
}

// FileIwriteShared is MPI_File_iwrite_shared.
func FileIwriteShared(f *File, data FileData, out OutRequest) error {
	return f.access(file.Write, false, sharedPointer, 0, data).start(out)
}

// FileReadOrdered is MPI_File_read_ordered.
func FileReadOrdered(f *File, data FileData, status OutStatus) error {
	return f.access(file.Read, true, rankOrder, 0, data).run(status)
}

// FileReadOrderedBegin is MPI_File_read_ordered_begin.
func FileReadOrderedBegin(f *File, data FileData) error {
	return f.begin(file.Read, rankOrder, 0, data)
}

// FileReadOrderedEnd is MPI_File_read_ordered_end.
func FileReadOrderedEnd(f *File, _ Address, status OutStatus) error {
	return f.end(file.Read, rankOrder, status)
}

// FileWriteOrdered is MPI_File_write_ordered.
func FileWriteOrdered(f *File, data FileData, status OutStatus) error {
	return f.access(file.Write, true, rankOrder, 0, data).run(status)
}

// FileWriteOrderedBegin is MPI_File_write_ordered_begin.
func FileWriteOrderedBegin(f *File, data FileData) error {
	return f.begin(file.Write, rankOrder, 0, data)
}

// FileWriteOrderedEnd is MPI_File_write_ordered_end.
func FileWriteOrderedEnd(f *File, _ Address, status OutStatus) error {
	return f.end(file.Write, rankOrder, status)
}
