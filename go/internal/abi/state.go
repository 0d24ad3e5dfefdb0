package abi

// EachEntry calls visit with each name in a state dict, and a new handle to its tensor.
func EachEntry(state *Object, visit func(string, Handle)) error {
	count, err := StateDictCount(state)
	for i := range count {
		name, tensor, err := StateDictEntry(state, i)
		if err != nil {
			return err
		}
		visit(name, tensor)
	}
	return err
}

// SetMetadata adds to a state dict's metadata.
func SetMetadata(state *Object, metadata map[string]string) error {
	for key, value := range metadata {
		if err := StateDictSetMetadata(state, key, value); err != nil {
			return err
		}
	}
	return nil
}

// MetadataOf returns all of a state dict's metadata.
func MetadataOf(state *Object) (map[string]string, error) { return MapOf(StateDictMetadata(state)) }

// MapOf takes a call's list of keys, of which each is followed by its value.
func MapOf(pairs []string, err error) (map[string]string, error) {
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for ; len(pairs) > 0; pairs = pairs[2:] {
		values[pairs[0]] = pairs[1]
	}
	return values, nil
}
