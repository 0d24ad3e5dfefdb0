"""Exports small Keras models with tf2onnx, into the folder that is its argument.

Run it through tools/with_tensorflow.sh. Files that are already there are kept.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf
import tf2onnx
from keras import layers

OPSETS = (9, 11, 17)
# Below these sets tf2onnx leaves TensorFlow's own nodes in the file, which ONNX Runtime refuses.
LEAST_OPSETS = {"u_net": 11, "transformer": 12}


def convolutions(x: Any) -> Any:
    x = layers.Conv2D(8, 3, strides=2, padding="same")(layers.Rescaling(0.5, 0.1)(x))
    x = layers.MaxPooling2D()(layers.ReLU()(layers.BatchNormalization()(x)))
    x = layers.Flatten()(layers.AveragePooling2D(2, padding="same")(x))
    return layers.Dense(5, activation="softmax")(layers.Dropout(0.5)(x))


def mobile_block(x: Any) -> Any:
    y = layers.ReLU(6)(layers.DepthwiseConv2D(3)(layers.ZeroPadding2D(((0, 2), (1, 1)))(x)))
    gate = layers.Dense(3, activation="hard_sigmoid")(layers.GlobalAveragePooling2D()(y))
    y = layers.Multiply()([y, layers.Reshape((1, 1, 3))(gate)])
    y = layers.SeparableConv2D(3, 3, padding="same", activation="swish")(y)
    return layers.GlobalMaxPooling2D()(layers.Add()([x, y]))


def u_net(x: Any) -> Any:
    y = layers.Conv2D(4, 3, strides=2, padding="same", activation="elu")(x)
    ups = [layers.UpSampling2D(interpolation=mode)(y) for mode in ("nearest", "bilinear")]
    y = layers.Concatenate()([x, *ups, layers.Conv2DTranspose(2, 3, 2, padding="same")(y)])
    return layers.Conv2D(1, 1, activation="sigmoid")(layers.Cropping2D(((1, 2), (0, 1)))(y))


def upsampling(x: Any) -> Any:
    return layers.Conv2D(2, 3)(layers.UpSampling2D((2, 3))(layers.Cropping2D(1)(x)))


def text_convolution(ids: Any) -> Any:
    x = layers.Conv1D(6, 3, padding="causal", dilation_rate=2)(layers.Embedding(50, 8)(ids))
    return layers.Dense(2)(layers.GlobalMaxPooling1D()(layers.LeakyReLU()(x)))


def lstm(ids: Any) -> Any:
    x = layers.Bidirectional(layers.LSTM(6, return_sequences=True))(layers.Embedding(50, 8)(ids))
    return layers.Dense(4, activation="softmax")(x)


def gru(x: Any) -> Any:
    return layers.Dense(1)(layers.SimpleRNN(4)(layers.GRU(6, return_sequences=True)(x)))


def transformer(x: Any) -> Any:
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
    return x + layers.Dense(8)(layers.Dense(16, activation="tanh")(x))


def dot_attention(x: Any) -> Any:
    y = layers.Attention(use_scale=True)([layers.Dense(8)(x), x])
    return layers.GlobalAveragePooling1D()(layers.LayerNormalization()(x + y))


def table(x: Any) -> Any:
    x = layers.PReLU()(layers.Dense(8)(layers.Normalization(mean=1.0, variance=4.0)(x)))
    return keras.ops.top_k(keras.ops.clip(layers.Dense(6, activation="selu")(x), -1, 1), 3)[0]


PICTURE, WORDS, STEPS = ((12, 12, 3), "float32"), ((7,), "int32"), ((7, 8), "float32")
MODELS: dict[Callable[[Any], Any], tuple[tuple[int, ...], str]] = {
    **dict.fromkeys((convolutions, mobile_block, u_net, upsampling), PICTURE),
    **dict.fromkeys((text_convolution, lstm), WORDS),
    **dict.fromkeys((gru, transformer, dot_attention), STEPS),
    table: ((5,), "float32"),
}


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for build, (shape, dtype) in MODELS.items():
        keras.utils.set_random_seed(0)
        x = keras.Input(shape, dtype=dtype)
        model = keras.Model(x, build(x))
        # Biases and norms start as zeros and ones, which would hide mistakes.
        for weight in model.trainable_weights:
            weight.assign_add(keras.random.normal(weight.shape, stddev=0.1))
        signature = [tf.TensorSpec((None, *shape), dtype, name="x")]
        function = tf.function(model.__call__)
        for opset in OPSETS:
            file = folder / f"{build.__name__}-{opset}.onnx"
            if opset >= LEAST_OPSETS.get(build.__name__, 0) and not file.exists():
                exported, _ = tf2onnx.convert.from_function(function, signature, opset=opset)
                file.write_bytes(exported.SerializeToString())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
