"""Writes small pretrained models. Most layers add nothing, so that the answers are known."""

import json
import math
import random
import struct

WORDS = ["[UNK]", "[CLS]", "[SEP]", "good", "bad", "is", "anna", "zoë", "\x9b2j", "end"]
N = 16


def zeros(*shape):
    return [zeros(*shape[1:]) for _ in range(shape[0])] if shape else 0


def picks(*rows):
    """A matrix with a row for each dict, which maps columns or words to their weights."""
    at = {word: i for i, word in enumerate(WORDS)}
    rows = [{at.get(key, key): weight for key, weight in row.items()} for row in rows]
    return [[row.get(i, 0) for i in range(N)] for row in rows]


IDENTITY = picks(*({i: 1} for i in range(N)))


def flat(values):
    return [x for part in values for x in flat(part)] if isinstance(values, list) else [values]


def shape_of(values):
    return [len(values), *shape_of(values[0])] if isinstance(values, list) else []


def write_weights(path, weights, half=False):
    header, data = {}, b""
    for name, values in weights.items():
        numbers = flat(values)
        packed = struct.pack(f"<{len(numbers)}{'e' if half else 'f'}", *numbers)
        header[name] = {
            "dtype": "F16" if half else "F32",
            "shape": shape_of(values),
            "data_offsets": [len(data), len(data) + len(packed)],
        }
        data += packed
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def write_folder(folder, config, weights, half=False, **files):
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    tokenizer = {
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": False},
        "model": model
        | {"max_input_chars_per_word": 9, "vocab": {word: i for i, word in enumerate(WORDS)}},
    }
    folder.mkdir()
    write_weights(folder / "model.safetensors", weights, half)
    for name, content in {"config": config, "tokenizer": tokenizer, **files}.items():
        (folder / f"{name}.json").write_text(json.dumps(content))


def linear(name, weight=None):
    weight = weight or zeros(N, N)
    return {f"{name}.weight": weight, f"{name}.bias": zeros(len(weight))}


def idle_layer(prefix, linears, norms):
    weights = {}
    for name in linears:
        weights |= linear(prefix + name)
    for name in norms:
        weights |= linear(prefix + name, [1] * N)
    return weights


SIZES = {"hidden_size": N, "intermediate_size": N, "num_hidden_layers": 1, "num_attention_heads": 1}
BERT = SIZES | {"model_type": "bert", "vocab_size": N, "max_position_embeddings": 12}
BERT_LAYER = "bert.encoder.layer.0."


def bert_body(mixes):
    """A token's state is its one-hot vector, normalised. `mixes` adds the mean of the text's."""
    tables = {"word": IDENTITY, "position": zeros(12, N), "token_type": zeros(2, N)}
    weights = {f"bert.embeddings.{name}_embeddings.weight": rows for name, rows in tables.items()}
    weights |= linear("bert.embeddings.LayerNorm", [1] * N)
    linears = [f"attention.self.{name}" for name in ("query", "key", "value")]
    linears += ["attention.output.dense", "intermediate.dense", "output.dense"]
    weights |= idle_layer(BERT_LAYER, linears, ["attention.output.LayerNorm", "output.LayerNorm"])
    for name in ("self.value", "output.dense") if mixes else ():
        weights |= linear(f"{BERT_LAYER}attention.{name}", IDENTITY)
    return weights


def write_classifier(folder, classes):
    """`classes` maps each label to the weights of words, which `logit` applies."""
    weights = bert_body(True) | linear("bert.pooler.dense", IDENTITY)
    weights |= linear("classifier", picks(*classes.values()))
    config = {"architectures": ["BertForSequenceClassification"]}
    write_folder(folder, BERT | config | {"id2label": dict(enumerate(classes))}, weights)


def logit(weights, *texts):
    """What a class of `write_classifier` gets for a text or a pair, worked out without Wick."""
    words = ["[CLS]", *" [SEP] ".join(texts).split(), "[SEP]"]
    state = [words.count(word) / len(words) + (word == "[CLS]") for word in WORDS]
    state += [0] * (N - len(WORDS))
    mean = sum(state) / N
    deviation = math.sqrt(sum((x - mean) ** 2 for x in state) / N)
    return sum(
        w * math.tanh((state[WORDS.index(x)] - mean) / deviation) for x, w in weights.items()
    )


def write_tagger(folder):
    rows = picks(dict.fromkeys(WORDS[:6], 9), {"anna": 9}, {"zoë": 9, "\x9b2j": 9})
    config = {"architectures": ["BertForTokenClassification"]}
    config["id2label"] = dict(enumerate(["O", "B-PER", "I-PER"]))
    write_folder(folder, BERT | config, bert_body(False) | linear("classifier", rows))


def write_answerer(folder):
    """Each answer runs from "anna" to "zoë", or else is "anna" alone."""
    head = linear("qa_outputs", picks({"anna": 9}, {"zoë": 9, "anna": 4}))
    config = {"architectures": ["BertForQuestionAnswering"]}
    write_folder(folder, BERT | config, bert_body(False) | head)


def write_random_bert(folder, seed=0, half=False):
    draw = random.Random(seed)

    def shaken(values):
        if isinstance(values, list):
            return [shaken(part) for part in values]
        return values + draw.gauss(0, 0.05)

    weights = {name: shaken(values) for name, values in bert_body(True).items()}
    write_folder(folder, BERT | {"architectures": ["BertModel"]}, weights, half)


def write_adapter(folder, layer, down, up):
    folder.mkdir()
    config = {"peft_type": "LORA", "r": 1, "lora_alpha": 1, "target_modules": [layer]}
    (folder / "adapter_config.json").write_text(json.dumps(config))
    weights = {"A": [down], "B": [[x] for x in up]}
    write_weights(
        folder / "adapter_model.safetensors",
        {f"base_model.model.{layer}.lora_{part}.weight": rows for part, rows in weights.items()},
    )


def attention_of(name):
    return [f"{name}.{part}_proj" for part in ("q", "k", "v", "out")]


def encoder_decoder(positions):
    """The config and the weights that BART and Whisper share."""
    config = {"vocab_size": N, "d_model": N, "pad_token_id": 0}
    weights = {}
    for stack, kinds in (("encoder", ["self_attn"]), ("decoder", ["self_attn", "encoder_attn"])):
        config |= {f"{stack}_layers": 1, f"{stack}_ffn_dim": N, f"{stack}_attention_heads": 1}
        linears = ["fc1", "fc2", *(name for kind in kinds for name in attention_of(kind))]
        norms = [f"{kind}_layer_norm" for kind in (*kinds, "final")]
        weights |= idle_layer(f"model.{stack}.layers.0.", linears, norms)
        weights[f"model.{stack}.embed_positions.weight"] = zeros(positions, N)
    return config, weights


def successors(follows):
    """A language model's head, from the logits that each token gives to the next."""
    return picks(
        *({before: after.get(i, 0) for before, after in follows.items()} for i in range(N))
    )


def write_bart(folder):
    """It writes "good" and stops, but "bad is" is likelier as a whole."""
    config, weights = encoder_decoder(18)
    weights["model.shared.weight"] = IDENTITY
    weights |= idle_layer("model.", [], [f"{x}coder.layernorm_embedding" for x in ("en", "de")])
    follows = {2: {3: 3.1, 4: 3}, 3: {9: 1, 3: 0.8}, 4: {5: 3}, 5: {9: 3}}
    weights["lm_head.weight"] = successors(follows)
    config |= {"model_type": "bart", "architectures": ["BartForConditionalGeneration"]}
    config |= {"max_position_embeddings": 16, "forced_eos_token_id": None}
    write_folder(folder, config | {"decoder_start_token_id": 2, "eos_token_id": 9}, weights)


def write_whisper(folder):
    """It hears 0.02 s of German in any sound: "good" and an escape, which translate to nothing."""
    end, start, languages, transcribe, translate, first_time = 9, 1, (10, 11), 2, 12, 14
    config, weights = encoder_decoder(50)
    weights = {name: rows for name, rows in weights.items() if not name.endswith("k_proj.bias")}
    weights |= idle_layer("model.", [], ["encoder.layer_norm", "decoder.layer_norm"])
    weights |= linear("model.encoder.conv1", zeros(N, 4, 3))
    weights |= linear("model.encoder.conv2", zeros(N, N, 3))
    weights["model.decoder.embed_tokens.weight"] = IDENTITY
    follows = {start: {languages[1]: 5}, first_time: {3: 5}, 3: {8: 5}, 8: {15: 5}, 15: {end: 5}}
    follows |= {transcribe: {first_time: 5}, translate: {15: 5}}
    weights["proj_out.weight"] = successors(follows)
    config |= {"model_type": "whisper", "num_mel_bins": 4, "tie_word_embeddings": False}
    config |= {"decoder_start_token_id": start, "eos_token_id": end}
    config |= {"max_source_positions": 50, "max_target_positions": 50}
    generation = {
        "decoder_start_token_id": start,
        "eos_token_id": end,
        "no_timestamps_token_id": first_time - 1,
        "lang_to_id": dict(zip(("<|en|>", "<|de|>"), languages, strict=True)),
        "task_to_id": {"transcribe": transcribe, "translate": translate},
    }
    files = {"generation_config": generation, "preprocessor_config": {"feature_size": 4}}
    write_folder(folder, config, weights, **files)


def write_clip(folder):
    """A text's vector is that of its word with the highest id. Each picture's is that of "bad"."""
    weights = {"logit_scale": 0.0}
    for tower in ("text", "vision"):
        linears = ["mlp.fc1", "mlp.fc2", *attention_of("self_attn")]
        norms = ["layer_norm1", "layer_norm2"]
        weights |= idle_layer(f"{tower}_model.encoder.layers.0.", linears, norms)
        weights[f"{tower}_model.embeddings.position_embedding.weight"] = zeros(10, N)
    norms = ["text_model.final_layer_norm", "vision_model.pre_layrnorm"]
    weights |= idle_layer("", [], [*norms, "vision_model.post_layernorm"]) | {
        "text_model.embeddings.token_embedding.weight": IDENTITY,
        "vision_model.embeddings.class_embedding": IDENTITY[WORDS.index("bad")],
        "vision_model.embeddings.patch_embedding.weight": zeros(N, 3, 1, 1),
        "text_projection.weight": IDENTITY,
        "visual_projection.weight": IDENTITY,
    }
    config = {
        "model_type": "clip",
        "projection_dim": N,
        "text_config": SIZES | {"vocab_size": N, "max_position_embeddings": 10, "eos_token_id": 2},
        "vision_config": SIZES | {"image_size": 3, "patch_size": 1},
    }
    write_folder(folder, config, weights, preprocessor_config={"size": 3, "crop_size": 3})
