/* Reads CSV and TSV files, and encodes their columns as a network's input features. table.hpp
 * documents each function. Include wick.h instead of this header. */
#ifndef WICK_C_TABLE_H
#define WICK_C_TABLE_H

/* `arguments` may name delimiter, decimal and encoding, which are texts, header_line, skip_lines,
 * missing, pad_rows, spellings ("merge" or "keep"), skip_empty_rows and allow_empty. */
WICK_API wick_error* wick_read_table(const char* path, wick_values arguments, wick_table* table);
WICK_API wick_error* wick_parse_table(const void* bytes, int64_t count, wick_values arguments,
                                      wick_table* table);

WICK_API wick_error* wick_table_rows(wick_table table, int64_t* rows);
WICK_API wick_error* wick_table_columns(wick_table table, wick_texts* names);
WICK_API wick_error* wick_table_contains(wick_table table, const char* column, wick_bool* found);
WICK_API wick_error* wick_table_line(wick_table table, int64_t row, int64_t* line);
WICK_API wick_error* wick_table_numbers(wick_table table, const char* column, wick_tensor* values);
WICK_API wick_error* wick_table_categories(wick_table table, const char* column, wick_texts* names,
                                           wick_tensor* codes);
WICK_API wick_error* wick_table_notes(wick_table table, const char* column, wick_texts* notes);
WICK_API wick_error* wick_table_strings(wick_table table, const char* column, wick_texts* cells);

/* `arguments` may name target, task ("classification" or "regression"), features, ignore,
 * categorical and rows. */
WICK_API wick_error* wick_table_encoder_fit(wick_table table, wick_values arguments,
                                            wick_table_encoder* encoder);
/* Reads an encoder from a state dict's metadata. */
WICK_API wick_error* wick_table_encoder_from_metadata(wick_state_dict state,
                                                      wick_table_encoder* encoder);
/* Writes the encoder to a state dict's metadata. */
WICK_API wick_error* wick_table_encoder_metadata(wick_table_encoder encoder, wick_state_dict state);

WICK_API wick_error* wick_table_encoder_columns(wick_table_encoder encoder, wick_texts* names);
WICK_API wick_error* wick_table_encoder_classes(wick_table_encoder encoder, wick_texts* names);
WICK_API wick_error* wick_table_encoder_notes(wick_table_encoder encoder, wick_texts* notes);
WICK_API wick_error* wick_table_encoder_width(wick_table_encoder encoder, int64_t* width);

WICK_API wick_error* wick_table_encoder_features(wick_table_encoder encoder, wick_table table,
                                                 wick_tensor* features);
WICK_API wick_error* wick_table_encoder_pack(wick_table_encoder encoder, wick_table table,
                                             wick_tensor* packed);
WICK_API wick_error* wick_table_encoder_unpack(wick_table_encoder encoder, wick_tensor packed,
                                               wick_tensor* features);
WICK_API wick_error* wick_table_encoder_targets(wick_table_encoder encoder, wick_table table,
                                                wick_tensor* targets);
WICK_API wick_error* wick_table_encoder_decode(wick_table_encoder encoder, wick_tensor outputs,
                                               wick_tensor* result);

#endif
