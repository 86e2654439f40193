package store

import "cmp"

// Key names an object within its kind.
type Key struct{ Namespace, Name string }

// String returns the key as client-go's caches write it.
func (k Key) String() string {
	if k.Namespace == "" {
		return k.Name
	}
	return k.Namespace + "/" + k.Name
}

// ID names an object among all kinds.
type ID struct {
	Kind *Kind
	Key
}

// IDOf returns the ID of an object whose kind is held.
func IDOf(object Object) ID {
	return KindOf(object).ID(object.GetNamespace(), object.GetName())
}

// ID names an object of this kind. Like the API server, it ignores the
// namespace of a kind that has none.
func (k *Kind) ID(namespace, name string) ID {
	if !k.Namespaced {
		namespace = ""
	}
	return ID{k, Key{namespace, name}}
}

// String returns, for example, "Pod shop/web-0".
func (id ID) String() string { return id.Kind.String() + " " + id.Key.String() }

// Compare orders objects by namespace and name.
func Compare[T Object](a, b T) int {
	if order := cmp.Compare(a.GetNamespace(), b.GetNamespace()); order != 0 {
		return order
	}
	return cmp.Compare(a.GetName(), b.GetName())
}
