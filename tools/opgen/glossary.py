"""What an option means wherever its declaration has no comment of its own."""

from .schema import SchemaError, Value

MEANINGS = {
    # Tensors and dimensions.
    "device": "The device that the new tensors are made on.",
    "dtype": "The dtype of the new tensors.",
    "generator": "The source of the random numbers, in place of the default generator.",
    "memory_format": "The order of the result's elements in memory.",
    "requires_grad": "Whether gradients are recorded for the result.",
    "dim": "The dimension to work along. A negative one counts from the end.",
    "dims": "The dimensions to work along. A negative one counts from the end.",
    "dim1": "The first of the two dimensions that form the matrices.",
    "dim2": "The second of the two dimensions that form the matrices.",
    "start_dim": "The first dimension to merge.",
    "end_dim": "The last dimension to merge.",
    "keepdim": "Keeps each reduced dimension, with a size of 1.",
    "offset": "Which diagonal: 0 is the main one, and positive ones lie above it.",
    "k": "The number of quarter turns.",
    "n": "The length of a Fourier transform, or how many times `diff` takes differences.",
    "ord": "The order of the norm.",
    "p": "The order of the norm.",
    "mean": "The mean of the distribution.",
    "std": "The standard deviation of the distribution.",
    "out_int32": "Gives the indices as int32, and not as int64.",
    "reduction": "Whether the losses are averaged, summed or returned one by one.",
    # Linear algebra and signals.
    "check_errors": "Makes a failure an error after all.",
    "left": "If it is false, the unknown stands on the left of the matrix: X A = B.",
    "hermitian": "Reads only the lower triangle, as that of a Hermitian matrix, which is faster.",
    "s": "The length of each transform. The input is cut or padded with zeros to fit.",
    "sym": "Gives a symmetric window, for filters. If it is false, the window is periodic.",
    "periodic": "Gives a symmetric window that is one longer, without its last element.",
    "start": "The first position. A negative one counts from the end.",
    "end": "The position after the last. A negative one counts from the end.",
    "step": "The distance from one position to the next.",
    # Layers.
    "activation": "An activation that is applied to the result, in the same pass.",
    "bias": "Whether the layer has a bias.",
    "stride": "The step from one window to the next, for all axes or for each.",
    "padding": "How much is added to both ends of each axis of the input.",
    "dilation": "The spacing between the elements of a window.",
    "ceil_mode": "Rounds the result's size up, so that a last, partial window counts.",
    "groups": "The number of groups of channels, each of which is convolved on its own.",
    "norm_type": "The order of the norm that `max_norm` limits.",
    "scale_grad_by_freq": "Divides each row's gradient by how often the batch uses that row.",
    "sparse": "Gives the weight a row-sparse gradient, so a step costs only the rows in use.",
    "eps": "Added to the variance, to keep the denominator from zero.",
    "momentum": "How far each batch moves the running statistics.",
    "affine": "Whether the layer learns a scale and a shift for each channel.",
    "elementwise_affine": "Whether the layer learns parameters for each normalised element.",
    "track_running_stats": "Keeps running statistics, which eval mode then uses.",
    "num_layers": "The number of layers that are stacked.",
    "batch_first": "Takes sequences as [N, L, ...], and not as [L, N, ...]. States do not change.",
    "bidirectional": "Runs each layer backward too, and puts both outputs side by side.",
    "dim_feedforward": "The hidden width of the feed-forward network.",
    "layer_norm_eps": "The eps of each layer norm.",
    "src_mask": "Masks the encoder's self-attention.",
    "tgt_mask": "Masks the decoder's self-attention.",
    "memory_mask": "Masks the decoder's cross-attention to the memory.",
    "src_key_padding_mask": "Hides the padding of the source from the encoder.",
    "tgt_key_padding_mask": "Hides the padding of the target from the decoder.",
    "memory_key_padding_mask": "Hides the padding of the memory from the decoder.",
    "tgt_is_causal": "Makes the decoder's self-attention causal.",
    "memory_is_causal": "Makes the decoder's cross-attention causal.",
    # Optimizers and schedules.
    "lr": "The learning rate.",
    "rho": "The decay rate of Adadelta's moving averages.",
    "beta2_decay": "At step t, Adafactor's averages give the new squares the weight t^beta2_decay.",
    "eps1": "Adafactor's smallest denominator. The default is the machine epsilon of its state.",
    "eps2": "Adafactor takes a parameter's root mean square to be at least this.",
    "ns_coefficients": "The coefficients of x, x^3 and x^5 in Muon's Newton-Schulz iteration.",
    "ns_steps": "The number of Muon's Newton-Schulz iterations, below 100.",
    "adjust_lr_fn": "How Muon scales the learning rate by the shape of each matrix.",
    "betas": "The decay rates of the moving averages of the gradients and of their squares.",
    "weight_decay": "The strength of the penalty that pulls each parameter toward zero.",
    "decoupled_weight_decay": "Shrinks the parameters directly, as AdamW does.",
    "dampening": "The share of each gradient that is kept out of the momentum.",
    "nesterov": "Uses Nesterov's momentum.",
    "amsgrad": "Divides by the largest moving average of the squares so far.",
    "centered": "Divides by the gradients' standard deviation, and not by their root mean square.",
    "lr_decay": "How fast Adagrad's learning rate falls with its steps.",
    "initial_accumulator_value": "The value that Adagrad's sums start with.",
    "maximize": "Climbs the gradient, to maximise the objective.",
    "total_iters": "The number of steps for which the schedule acts.",
    "eta_min": "The lowest learning rate.",
    "base_momentum": "The lowest momentum of a cycle.",
    "max_momentum": "The highest momentum of a cycle.",
}


def meaning(option: Value) -> str:
    """A comment that gives only the default follows the usual meaning."""
    if option.doc and not option.doc.startswith("The default"):
        return option.doc
    if option.name in MEANINGS:
        return f"{MEANINGS[option.name]} {option.doc}".strip()
    raise SchemaError(f"the option {option.name} needs a /// comment, or a line in glossary.py")
