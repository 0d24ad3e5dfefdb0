/* Part of models.h: images and vision models. Each function matches the C++ function of the same
 * name, and `arguments` names the members of its options struct. */
#ifndef WICK_MODELS_VISION_H
#define WICK_MODELS_VISION_H

#include <wick/wick.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Files. An image is a uint8 tensor of [channels, height, width]. ---- */

/* `arguments` may name apply_exif_orientation, and mode: "unchanged", "gray", "gray_alpha", "rgb"
 * or "rgb_alpha", or their numbers from 0. */
WICK_API wick_error* wick_read_image(const char* path, wick_values arguments, wick_tensor* image);
WICK_API wick_error* wick_decode_image(const uint8_t* bytes, int64_t count, wick_values arguments,
                                       wick_tensor* image);
/* Free the bytes with wick_buffer_free. */
WICK_API wick_error* wick_encode_png(wick_tensor image, const uint8_t** bytes, int64_t* count);
WICK_API wick_error* wick_write_png(wick_tensor image, const char* path);

/* ---- Transforms ---- */

/* `name` is a transform or an augmentation of C++'s wick::vision, such as "resize" or
 * "random_crop". The arguments are those after the image, with the options by name. */
WICK_API wick_error* wick_transform_image(const char* name, wick_tensor image,
                                          wick_values arguments, wick_tensor* result);

/* The steps that turn an image into a network's input. Each size array ends at its first 0. */
typedef struct wick_preprocessing {
  size_t size;
  /* A mode of wick_read_image, by its number. */
  int64_t mode;
  int64_t resize_size[2];
  /* An Interpolation, by its number. */
  int64_t interpolation;
  int64_t crop_size[2];
  wick_bool crop_rounds_down;
  /* The mean and the standard deviation each have one value, or one for each channel. A count of 0
   * selects a mean of 0 or a standard deviation of 1. */
  int64_t mean_count;
  double mean[4];
  int64_t std_count;
  double std[4];
} wick_preprocessing;

/* Set `preprocessing->size` first. */
WICK_API wick_error* wick_preprocessing_from_pretrained(const char* name,
                                                        wick_preprocessing* preprocessing);
/* `arguments` may name files. */
WICK_API wick_error* wick_preprocessing_from_pretrained_with(const char* name,
                                                             wick_values arguments,
                                                             wick_preprocessing* preprocessing);
WICK_API wick_error* wick_preprocessing_apply(const wick_preprocessing* preprocessing,
                                              wick_tensor image, wick_tensor* result);

/* ---- Folders ---- */

/* An example is an image and its class index. `preprocessing` is applied to the image unless it is
 * NULL. `arguments` may name mode and allow_empty. For other transforms, read the samples' files in
 * a callback for wick_dataset_from_callback. */
WICK_API wick_error* wick_image_folder_new(const char* root,
                                           const wick_preprocessing* preprocessing,
                                           wick_values arguments, wick_dataset* folder);
WICK_API wick_error* wick_image_folder_classes(wick_dataset folder, wick_texts* classes);
/* `targets` must have room for one class index for each example. */
WICK_API wick_error* wick_image_folder_samples(wick_dataset folder, wick_texts* paths,
                                               int64_t* targets);

/* ---- Networks. Each is a layer, so wick_module_forward and its relatives accept it. ---- */

/* `architecture` is a name such as "resnet18". `arguments` may name generator, and the members of
 * ResNetConfig, which override the architecture's values. */
WICK_API wick_error* wick_resnet_new(const char* architecture, wick_values arguments,
                                     wick_module* resnet);
/* `arguments` may name device, dtype, quantize, encoder_only and files. */
WICK_API wick_error* wick_resnet_from_pretrained(const char* name, wick_values arguments,
                                                 wick_module* resnet);
/* `arguments` may name generator. */
WICK_API wick_error* wick_resnet_reset_classifier(wick_module resnet, int64_t num_classes,
                                                  wick_values arguments);
WICK_API wick_error* wick_resnet_features(wick_module resnet, wick_tensor x, wick_tensor* features);

/* `arguments` may name generator, and the members of ViTConfig. The other ViT functions take the
 * same arguments as those of ResNet. */
WICK_API wick_error* wick_vit_new(wick_values arguments, wick_module* vit);
WICK_API wick_error* wick_vit_from_pretrained(const char* name, wick_values arguments,
                                              wick_module* vit);
WICK_API wick_error* wick_vit_reset_classifier(wick_module vit, int64_t num_classes,
                                               wick_values arguments);
WICK_API wick_error* wick_vit_features(wick_module vit, wick_tensor x, wick_tensor* features);

/* ---- The classifier ---- */

typedef wick_handle wick_image_classifier;

typedef struct wick_prediction {
  /* The class's index in the list of labels, or of candidate labels. */
  int64_t index;
  double probability;
} wick_prediction;

/* As an output, free `items` with wick_buffer_free. */
typedef struct wick_predictions {
  const wick_prediction* items;
  int64_t count;
} wick_predictions;

/* `arguments` may name device, dtype, quantize, files, and labels, the path of a text file. */
WICK_API wick_error* wick_image_classifier_from_pretrained(const char* name, wick_values arguments,
                                                           wick_image_classifier* classifier);
WICK_API wick_error* wick_image_classifier_labels(wick_image_classifier classifier,
                                                  wick_texts* labels);
/* `arguments` may name top_k, and for CLIP candidate_labels and hypothesis_template. */
WICK_API wick_error* wick_image_classifier_classify(wick_image_classifier classifier,
                                                    wick_tensor image, wick_values arguments,
                                                    wick_predictions* predictions);

#ifdef __cplusplus
}
#endif

#endif
