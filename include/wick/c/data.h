/* Data sets, samplers and data loaders. Include wick.h instead of this header. */
#ifndef WICK_C_DATA_H
#define WICK_C_DATA_H

/* Example i is row i of each tensor. */
WICK_API wick_error* wick_dataset_from_tensors(wick_tensors tensors, wick_dataset* dataset);
/* The callback returns the fields of one example. */
WICK_API wick_error* wick_dataset_from_callback(int64_t size, const wick_callback* get,
                                                wick_dataset* dataset);
WICK_API wick_error* wick_dataset_size(wick_dataset dataset, int64_t* size);
/* Returns the fields of one example. */
WICK_API wick_error* wick_dataset_get(wick_dataset dataset, int64_t index, wick_generator generator,
                                      wick_tensors* fields);

/* Example i of the subset is example `indices[i]` of the data set. */
WICK_API wick_error* wick_subset_new(wick_dataset dataset, wick_ints indices, wick_dataset* subset);
WICK_API wick_error* wick_subset_indices(wick_dataset subset, wick_tensor* indices);
/* The lengths are integers or fractions, and `subsets` must have room for one handle per length.
 * `arguments` may name generator. */
WICK_API wick_error* wick_random_split(wick_dataset dataset, wick_values lengths,
                                       wick_values arguments, wick_dataset* subsets);
/* Both outputs have room for `n_splits` subsets. `arguments` may name shuffle and generator. */
WICK_API wick_error* wick_k_fold(wick_dataset dataset, int64_t n_splits, wick_values arguments,
                                 wick_dataset* train, wick_dataset* validation);

/* `kind` is "WeightedRandomSampler". Its arguments are weights, num_samples and, by name,
 * replacement. */
WICK_API wick_error* wick_sampler_new(const char* kind, wick_values arguments,
                                      wick_sampler* sampler);
/* For each epoch, the callback returns one tensor of `size` indices, drawn with its frame's
 * generator. */
WICK_API wick_error* wick_sampler_from_callback(int64_t size, const wick_callback* draw,
                                                wick_sampler* sampler);

/* `arguments` may name batch_size, shuffle, sampler, num_workers, collate_fn (a closure),
 * drop_last, generator, prefetch_factor, rank and world_size. Workers run the callbacks on their
 * own threads, several at once. */
WICK_API wick_error* wick_data_loader_new(wick_dataset dataset, wick_values arguments,
                                          wick_data_loader* loader);
WICK_API wick_error* wick_data_loader_size(wick_data_loader loader, int64_t* batches);
/* The number of the epoch that starts next. */
WICK_API wick_error* wick_data_loader_epoch(wick_data_loader loader, int64_t* number);
WICK_API wick_error* wick_data_loader_set_epoch(wick_data_loader loader, int64_t number);
/* The state dict holds the seed and the position in the latest epoch. A load that fails changes
 * nothing. */
WICK_API wick_error* wick_data_loader_state_dict(wick_data_loader loader, wick_state_dict* state);
WICK_API wick_error* wick_data_loader_load_state_dict(wick_data_loader loader,
                                                      wick_state_dict state);
/* Starts the next epoch. Freeing `epoch` waits for its workers, so a worker's callback must not
 * free it. */
WICK_API wick_error* wick_data_loader_begin(wick_data_loader loader, wick_epoch* epoch);
/* At the end of the epoch, the batch has no tensors. After an error, the next call retries the same
 * batch. */
WICK_API wick_error* wick_epoch_next(wick_epoch epoch, wick_tensors* batch);

#endif
