// Images: files, transforms, augmentations and folders, under torchvision's names.
#pragma once

#include <wick/vision/augmentations.hpp>
#include <wick/vision/image_folder.hpp>
#include <wick/vision/io.hpp>
#include <wick/vision/preprocessing.hpp>
#include <wick/vision/transforms.hpp>
