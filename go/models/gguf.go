package models

import (
	"example.com/wick/internal/abi"
	"example.com/wick/internal/modelfs"
	"example.com/wick/internal/option"
)

// ConvertToGGUF writes a pretrained decoder or BERT, with its tokenizer and its chat template, as
// one file that llama.cpp runs. An existing file is replaced atomically. To read such a file, give
// its path in place of a model's name.
//
// Options: [wick.WithDType], [WithQuantize], [WithFS].
func ConvertToGGUF(name, path string, options ...ConvertToGGUFOption) error {
	_, err := modelfs.Load(name, option.List(options), func(native []option.Setting) (any, error) {
		return nil, core.Pack(native, nil, func(arguments abi.Arguments) error {
			return abi.ConvertToGGUF(name, path, arguments)
		})
	})
	return err
}
