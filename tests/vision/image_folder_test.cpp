#include <wick/models/vision.h>

#include "picture_files.hpp"
#include "support/c_abi.hpp"

namespace wick::vision {
namespace {

namespace fs = std::filesystem;

class Photos : public WithFolder {
 protected:
  void put(const std::string& name, const std::string& content = jpeg_of(ramps())) const {
    fs::create_directories((folder / name).parent_path());
    (void)write(name, content);
  }
};

TEST_F(Photos, ClassesAndPicturesAreSortedAndTheRestIsLeftOut) {
  for (const char* name : {"dog/b.JPG", "dog/a/deep.jpeg", "dog/no extension", "cat/z.webp",
                           ".git/x.jpg", "cat/.thumbs/x.jpg", "__MACOSX/cat/x.jpg", "loose.jpg"})
    put(name);
  for (const char* name :
       {".DS_Store", "cat/._z.jpg", "cat/Thumbs.db", "cat/notes.txt", "cat/README"})
    put(name, "junk");
  const ImageFolder photos(folder);
  EXPECT_THAT(photos.classes(), ElementsAre("cat", "dog"));
  std::vector<std::string> found;
  for (const auto& [path, target] : photos.samples())
    found.push_back(path.lexically_relative(folder).string() + std::to_string(target));
  EXPECT_THAT(found,
              ElementsAre("cat/z.webp0", "dog/b.JPG1", "dog/no extension1", "dog/a/deep.jpeg1"));
  const data::Batch example = photos.get(1, Generator(0));
  EXPECT_THAT(example[0], IsNear(ramps(), 4));
  EXPECT_EQ(example[1].item<int64_t>(), 1);
  EXPECT_FAILS(photos.get(4, Generator(0)), Index, "no picture 4 among 4");
}

TEST_F(Photos, WhatIsWrongIsNamed) {
  EXPECT_FAILS(ImageFolder(folder / "none"), Io, "none: No such file");
  EXPECT_FAILS(ImageFolder(folder), Value, "has no subfolders");
  put("cat/a.jpg", jpeg_of(ramps()).substr(0, 700));
  put("dog/notes.txt");
  EXPECT_FAILS(ImageFolder(folder), Value, "dog has no PNG, JPEG or WebP pictures");
  EXPECT_FAILS(ImageFolder(folder, {.allow_empty = true}).get(0, Generator(0)), Format,
               "cat/a.jpg is a broken JPEG file: it is cut off");
  put("dog/a.jpg");
  const auto too_large = [](const Tensor& x, const Generator&) { return random_crop(x, 99); };
  EXPECT_FAILS(ImageFolder(folder, {too_large}).get(1, Generator(0)), Shape,
               "dog/a.jpg: random_crop");
  fs::create_directory_symlink(".", folder / "dog/again");
  EXPECT_FAILS(ImageFolder(folder), Io, "does a link lead in a circle?");
  put("cat/b.HEIC", "1234ftypheic");
  EXPECT_FAILS(ImageFolder(folder), Format, "b.HEIC is in the HEIC format");
}

TEST_F(Photos, NoPictureOrClassIsPassedOver) {
  for (const char* name : {"a/1.jpg", "a/1.NEF", "a/1.jpg~", "a/2.jpg?w=200", "a/shot 10.30.15"})
    put(name);
  put("a/clip.mp4", "1234ftypisom");
  EXPECT_EQ(ImageFolder(folder).size(), 3);
  put("a/3.dng", std::string("II*\0", 4));
  EXPECT_FAILS(ImageFolder(folder), Format, "3.dng is in the TIFF format");
  fs::create_directory_symlink("unmounted/b", folder / "b");
  EXPECT_FAILS(ImageFolder(folder), Io, "b is a link to something that is not there");
}

TEST_F(Photos, AugmentationFollowsFromSeedEpochAndIndex) {
  for (const char* name : {"a/1.jpg", "a/2.jpg", "b/1.jpg"}) put(name);
  const ImageFolder photos(folder, {[](const Tensor& image, const Generator& g) {
                             Tensor x = random_resized_crop(image, 12, {.generator = g});
                             x = random_crop(x, 12, {.padding = 2, .generator = g});
                             x = random_horizontal_flip(x, {.generator = g});
                             x = random_vertical_flip(x, {.generator = g});
                             x = color_jitter(x, {0.3, 0.3, 0.3, 0.1, g});
                             x = random_grayscale(x, {.generator = g});
                             x = random_rotation(x, 20, {.generator = g});
                             x = random_affine(x, 5, {.shear = 9, .generator = g});
                             return random_erasing(x, {.generator = g});
                           }});
  const auto pictures = [&](int64_t workers, int64_t epoch) {
    data::DataLoader loader(photos,
                            {.batch_size = 3, .num_workers = workers, .generator = Generator(5)});
    loader.set_epoch(epoch);
    return (*loader.begin())[0];
  };
  const GeneratorState before = default_generator().get_state();
  EXPECT_THAT(pictures(2, 0), IsNear(pictures(0, 0)));
  EXPECT_FALSE(pictures(0, 1).equal(pictures(0, 0)));
  EXPECT_FALSE(pictures(0, 0)[0].equal(pictures(0, 0)[1]));
  EXPECT_EQ(default_generator().get_state(), before);
}

TEST_F(Photos, CPreprocessesForALoader) {
  put("a/1.jpg");
  put("b/1.jpg", jpeg_of(ramps(9, 9)));
  wick_preprocessing steps{};
  steps.size = sizeof steps;
  steps.resize_size[0] = 6;
  steps.crop_size[0] = 4;
  wick_dataset dataset = 0;
  OK(wick_image_folder_new(folder.c_str(), &steps, {}, &dataset));
  const wick_value batch_size = wick_named("batch_size", wick_int(2));
  wick_data_loader loader = 0;
  wick_epoch epoch = 0;
  wick_tensors batch{};
  OK(wick_data_loader_new(dataset, {&batch_size, 1}, &loader));
  OK(wick_data_loader_begin(loader, &epoch));
  OK(wick_epoch_next(epoch, &batch));
  ASSERT_EQ(batch.count, 2);
  std::vector<float> values(2 * 3 * 4 * 4);
  OK(wick_tensor_read(batch.items[0], values.data(), std::ssize(values), WICK_FLOAT32));
  const Preprocessing same{
      .resize_size = 6, .interpolation = Interpolation::Nearest, .crop_size = 4};
  EXPECT_THAT(tensor(values).view({2, 3, 4, 4})[1], IsNear(same(read_image(folder / "b/1.jpg"))));

  wick_texts paths{};
  wick_tensor y = 0;
  REFUSED(wick_image_folder_samples(dataset, &paths, nullptr), VALUE, "targets is a null pointer");
  REFUSED(wick_transform_image("blur", batch.items[0], {}, &y), VALUE, R"(no transform "blur")");
  steps.mode = 259;
  REFUSED(wick_preprocessing_apply(&steps, batch.items[0], &y), VALUE, "no mode 259");
  for (const wick_handle handle : {dataset, loader, epoch, batch.items[0], batch.items[1]})
    OK(wick_free(handle));
  wick_buffer_free(batch.items);
}

TEST_F(Photos, AFolderIsListedFlatOrAtAnyDepth) {
  for (const char* name : {"z.jpg", "b/deep/x.png", "a/y.webp", ".git/x.jpg", "notes.txt"})
    put(name);
  const ImageListing listing = list_images(folder);
  EXPECT_THAT(listing.folders, ElementsAre(folder / "a", folder / "b"));
  EXPECT_THAT(listing.images, ElementsAre(folder / "z.jpg"));
  EXPECT_THAT(find_images(folder),
              ElementsAre(folder / "z.jpg", folder / "a/y.webp", folder / "b/deep/x.png"));
  EXPECT_FAILS(list_images(folder / "none"), Io, "cannot list the folder");
}

TEST(ImageMode, IsConvertedWithPillowsWeights) {
  const Tensor red = tensor({255, 0, 0}, {DType::UInt8}).view({3, 1, 1});
  EXPECT_THAT(convert_image_mode(red, ImageReadMode::GrayAlpha), HasValues({76, 255}));
  EXPECT_FAILS(convert_image_mode(ones({3, 1, 1}), ImageReadMode::Gray), DType, "must be uint8");
  EXPECT_FAILS(convert_image_mode(red[0], ImageReadMode::Gray), Shape, "[..., C, H, W]");
}

}  // namespace
}  // namespace wick::vision
