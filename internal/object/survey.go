package object

import (
	"encoding"
	"encoding/gob"
	"reflect"
	"strings"

	"github.com/covey-mpi/covey/internal/errclass"
)

// A survey looks through a type for the parts that gob would drop in silence.
type survey struct {
	root       reflect.Type
	seen       map[reflect.Type]bool
	interfaces bool
}

func encodesItself(t reflect.Type) bool {
	t = reflect.PointerTo(t)
	return t.Implements(reflect.TypeFor[gob.GobEncoder]()) || t.Implements(reflect.TypeFor[encoding.BinaryMarshaler]())
}

func (s *survey) refuse(path, reason string) error {
	if path == "" {
		return errclass.Type.Errorf("%v cannot travel as an object: it %s", s.root, reason)
	}
	return errclass.Type.Errorf("%v cannot travel as an object: field %s %s", s.root, strings.TrimPrefix(path, "."), reason)
}

func (s *survey) visit(t reflect.Type, path string) error {
	if s.seen[t] || encodesItself(t) {
		return nil
	}
	s.seen[t] = true
	switch t.Kind() {
	case reflect.Interface:
		s.interfaces = true
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return s.refuse(path, "holds a "+t.Kind().String())
	case reflect.Pointer:
		if t.Elem().Kind() != reflect.Struct && t.Elem().Kind() != reflect.Array {
			return s.refuse(path, "holds a "+t.String()+", which would arrive as nil if it pointed to a zero value")
		}
		return s.visit(t.Elem(), path)
	case reflect.Map:
		if err := s.visit(t.Key(), path); err != nil {
			return err
		}
		return s.visit(t.Elem(), path)
	case reflect.Slice, reflect.Array:
		return s.visit(t.Elem(), path)
	case reflect.Struct:
		return s.visitFields(t, path)
	}
	return nil
}

func (s *survey) visitFields(t reflect.Type, path string) error {
	for field := range t.Fields() {
		if field.Name == "_" || field.Type.Size() == 0 {
			continue
		}
		if !field.IsExported() {
			return s.refuse(path+"."+field.Name, "is not exported")
		}
		if err := s.visit(field.Type, path+"."+field.Name); err != nil {
			return err
		}
	}
	return nil
}
