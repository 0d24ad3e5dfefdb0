"""Writes the files named seed-… under inputs/. Run it through tools/with_onnxruntime.sh.

The sounds need ffmpeg.
"""

import base64
import gzip
import io
import json
import struct
import subprocess
import tempfile
from collections import UserDict
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import numpy as np
import safetensors.torch
import torch
from onnx import parser
from PIL import Image

INPUTS = Path(__file__).with_name("inputs")


def put(target, name, content, kind="seed"):
    if callable(content):
        content(buffer := io.BytesIO())
        content = buffer.getvalue()
    (INPUTS / target).mkdir(exist_ok=True)
    (INPUTS / target / f"{kind}-{name}").write_bytes(content)


def parts(*values):
    texts = (v if isinstance(v, str) else json.dumps(v, separators=(",", ":")) for v in values)
    return "\f".join(texts).encode()


def unchecked(write):
    """A zip archive with no compression or checksums, which no mutation would get past."""
    write(original := io.BytesIO())
    with ZipFile(original) as source, ZipFile(plain := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            if not name.endswith("debug_pkl"):
                copy.writestr(entry := ZipInfo(name), source.read(name))
                entry.CRC = 0
    return plain.getvalue()


def tensors():
    x = torch.arange(6.0).reshape(2, 3)
    put("safetensors", "plain", safetensors.torch.save({"a": x, "b": x.bool()}, {"k": "v"}))
    put("numpy", "fortran", lambda f: np.save(f, np.asfortranarray(x.numpy()).astype(">i2")))
    put("numpy", "stored", lambda f: np.savez(f, a=x.numpy(), b=np.complex64(1j)))
    put("numpy", "deflated", lambda f: np.savez_compressed(f, a=x.numpy()))
    nested = {
        "model": torch.nn.Linear(2, 1).state_dict(),
        "views": [x.T, x[1], torch.nn.Parameter(x.half())],
        "plain": (1, 2.5, "é", None, True, {3: b"b"}, np.float32(2), torch.Size([2])),
    }
    put("pytorch", "zip", lambda f: torch.save(nested, f))
    for protocol in (2, 5):
        options = {"_use_new_zipfile_serialization": False, "pickle_protocol": protocol}
        put("pytorch", f"stream-{protocol}", lambda f, o=options: torch.save(nested, f, **o))
    narrow = {"f8": x.to(torch.float8_e4m3fn), "u16": x.to(torch.uint16)}
    put("safetensors", "narrow", safetensors.torch.save(narrow))
    put("numpy", "strings", lambda f: np.savez(f, a=np.uint32(1), b=np.array(["a"])))
    module = torch.nn.Module()
    module.w, module.inner = torch.nn.Parameter(x), torch.nn.Module()
    module.inner.register_buffer("b", x)
    objects = narrow | {"model": module, "other": UserDict(w=x, rate=0.5, seed=2**70)}
    for protocol in (0, 2):
        archive = unchecked(lambda f, p=protocol: torch.save(objects, f, pickle_protocol=p))
        put("pytorch", f"{protocol}", archive, "objects")
    put(
        "pytorch",
        "script",
        unchecked(lambda f: torch.jit.save(torch.jit.script(module), f)),
        "objects",
    )
    idx = struct.pack(">4B3I", 0, 0, 8, 3, 2, 2, 2) + bytes(range(8))
    put("idx", "plain", idx)
    put("idx", "gzip", gzip.compress(idx, mtime=0))


def tables():
    put("table", "commas", b'size,"a ""b""",kind\n1.5,x,yes\n2e3,"y\nz",no\nNA,x,Yes \n4,x,no\n')
    rows = "Títle\r\n\r\nday;sum;é\r\n1.2.2024;1.234,5 €;5%\r\n2.2.2024;7,5 €;6%\r\n"
    put("table", "utf-16", (rows + "3.2.2024;8,0 €;7,5%\r\n").encode("utf-16"))


def pictures():
    picture = Image.fromarray(np.arange(9 * 7 * 3, dtype=np.uint8).reshape(9, 7, 3))
    turned = Image.Exif()
    turned[0x0112] = 6
    put("picture", "png", lambda f: picture.save(f, "PNG", exif=turned))
    put("picture", "palette", lambda f: picture.quantize(4).save(f, "PNG", transparency=1))
    put("picture", "jpeg", lambda f: picture.save(f, "JPEG", exif=turned, optimize=True))
    put("picture", "inks", lambda f: picture.convert("CMYK").save(f, "JPEG", progressive=True))
    clear = picture.copy()
    clear.putalpha(picture.getchannel("G"))
    put("picture", "webp", lambda f: picture.save(f, "WEBP", exif=turned))
    put("picture", "webp-lossless-alpha", lambda f: clear.save(f, "WEBP"))
    put("picture", "webp-lossless", lambda f: picture.save(f, "WEBP", lossless=True))
    frames = {"save_all": True, "append_images": [picture.rotate(90)]}
    put("picture", "webp-animated", lambda f: picture.save(f, "WEBP", **frames))


def sounds():
    def write(name, options, to_pipe=False):
        tone = "sine=440:sample_rate=8000:duration=0.003"
        command = f"ffmpeg -v error -y -f lavfi -i {tone} -bitexact {options}".split()
        with tempfile.NamedTemporaryFile() as file:
            subprocess.run([*command, "-" if to_pipe else file.name], stdout=file, check=True)
            put("audio", name, Path(file.name).read_bytes())

    write("pcm", "-ac 2 -f wav")
    write("piped", "-c:a pcm_mulaw -f wav", to_pipe=True)
    write("rf64", "-c:a pcm_s24le -rf64 always -f wav")
    flac = "-metadata_header_padding 0 -frame_size 16 -f flac"
    write("flac", f"-ac 2 {flac}")
    write("piped-flac", flac, to_pipe=True)


WORD_PIECE = {
    "added_tokens": [{"id": 1, "content": "[S]", "special": True, "lstrip": True}],
    "normalizer": {"type": "BertNormalizer"}
    | dict.fromkeys(("clean_text", "handle_chinese_chars", "lowercase"), True),
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "post_processor": {"type": "BertProcessing", "cls": ["[S]", 1], "sep": ["[S]", 1]},
    "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    "model": {
        "type": "WordPiece",
        "unk_token": "?",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 9,
        "vocab": {"?": 0, "[S]": 1, "a": 2, "##b": 3},
    },
}


def tokenizers():
    def sequence(key, *steps):
        return {"type": "Sequence", key: list(steps)}

    split = {"Regex": r"(?i:'s)|\p{L}+|[^\s\d]{1,3}|\s+(?!\S)"}
    pairs = {
        "normalizer": sequence(
            "normalizers",
            {"type": "NFKC"},
            {"type": "Prepend", "prepend": "a"},
            {"type": "Replace", "pattern": {"String": "c"}, "content": "ab"},
        ),
        "pre_tokenizer": sequence(
            "pretokenizers",
            {"type": "Split", "pattern": split, "behavior": "Isolated", "invert": False},
            {"type": "Digits", "individual_digits": True},
            {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False},
        ),
        "decoder": sequence(
            "decoders",
            {"type": "ByteFallback"},
            {"type": "Fuse"},
            {"type": "Strip", "content": "a", "start": 1, "stop": 0},
        ),
        "model": {
            "type": "BPE",
            "byte_fallback": True,
            "vocab": {"a": 0, "b": 1, "ab": 2, "Ġ": 3, "<0x31>": 4},
            "merges": ["a b"],
        },
    }
    put("tokenizer", "word-piece", parts(WORD_PIECE, "Ab [S] é中!"))
    put("tokenizer", "pairs", parts(pairs, "ab c's 12 ﬁ"))


def unigrams():
    # In this trie, "a" leads to the replacement at 0, and "b" to the one at 3.
    units = [0x63 << 10, 0, 0, 0, 1 << 31, 1 << 31 | 3]
    units[2] = (2 ^ 4) << 10 | 0x100 | ord("a")
    units[1] = (1 ^ 5) << 10 | 0x100 | ord("b")
    charsmap = base64.b64encode(struct.pack("<7I", 24, *units) + "xy\0é\0".encode()).decode()
    vocab = [["?", 0], ["▁", -1.5], ["▁x", -2], ["xy", -2], ["y", -3], ["<0x31>", 0]]
    first = {
        "normalizer": {"type": "Precompiled", "precompiled_charsmap": charsmap},
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"},
        "model": {"type": "Unigram", "unk_id": 0, "byte_fallback": True, "vocab": vocab},
    }
    put("tokenizer", "unigram", parts(first, "ab 1 a\u0301中"))
    spaces = {"replacement": "▁", "prepend": "always", "whitespace_match": "any_unicode"}
    regex = {"Regex": {"pattern": " {2,}", "syntax": "oniguruma"}}
    second = first | {
        "version": "2.0",
        "normalizer": {"type": "Replace", "pattern": regex, "content": " "},
        "piece_normalizer": {"type": "Metaspace", **spaces},
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"String": "▁"},
            "behavior": "MergedWithNext",
        },
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [{"seq": "A"}, {"ids": [0]}],
            "pair": [{"seq": "A"}, {"seq": "B", "type_id": 1}],
        },
    }
    put("tokenizer", "format-2", parts(second, "xy  1\tx"))


def vocabularies():
    lines = "[UNK]\r\n[CLS]\r\n[SEP]\r\na\r\n##b\r\n"
    older = ({"pad_token": {"content": "<p>", "lstrip": True}}, {"new": 5}, {"model_type": "bert"})
    put("vocabularies", "bert", parts({"do_lower_case": False}, lines, "", "", *older, "ab new<p>"))
    config = {"tokenizer_class": "BartTokenizer", "added_tokens_decoder": {"5": {"content": "c"}}}
    vocab = {"<s>": 0, "</s>": 1, "a": 2, "b": 3, "ab": 4}
    put("vocabularies", "bart", parts(config, "", vocab, "#version: 0.2\na b\n", "", "", "", "abc"))


def sentence_pieces():
    def field(number, content):
        return bytes([number * 8 + 2, len(content)]) + content

    kinds = {"<unk>": 2, "<s>": 3, "</s>": 3, "▁": 1, "a": 1, "▁a": 1, "<0x62>": 6, "c": 4}
    pieces = b"".join(
        field(1, field(1, token.encode()) + struct.pack("<BfBB", 0x15, -i, 0x18, kind))
        for i, (token, kind) in enumerate(kinds.items())
    )
    for name, trainer in ("XLMRoberta", b"\x18\1"), ("Llama", b"\x18\2\x98\2\1"):
        start = parts({"tokenizer_class": f"{name}Tokenizer"}, "a abc", "")
        put("sentence_piece", name.lower(), start + pieces + field(2, trainer))


def onnx_tasks():
    model, ids = torch.nn.Embedding(4, 2), torch.ones(1, 2, dtype=torch.int64)
    names = {"input_names": ["ids"], "dynamic_axes": {"ids": {0: "b", 1: "t"}}}
    torch.onnx.export(model, (ids,), file := io.BytesIO(), dynamo=False, **names)
    put("onnx_tasks", "lookup", parts({"id2label": ["O", "X"]}, "") + file.getvalue(), "start")


def configs():
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 4, "vocab_size": 4}
    modules = [
        {"type": "sentence_transformers.models.Transformer", "path": ""},
        {"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"},
    ]
    embedder = ({"model_max_length": 8}, modules, {"pooling_mode_cls_token": True})
    bert = {"model_type": "bert", **sizes}
    put("configs", "bert", parts(bert, "", "", WORD_PIECE, *embedder, {"max_seq_length": 4}))
    rope = {"rope_type": "linear", "factor": 2.0}
    generation = {"do_sample": True, "top_k": 2, "eos_token_id": [1], "max_length": 9}
    llama = {"model_type": "llama", "rope_scaling": rope, **sizes}
    put("configs", "llama", parts(llama, "", generation, WORD_PIECE))
    gpt2 = {"model_type": "gpt2", "n_embd": 4, "n_head": 2, "n_layer": 1, "vocab_size": 4}
    put("configs", "gpt2", parts(gpt2, "", "", WORD_PIECE))
    vit = {"model_type": "vit", "image_size": 4, "patch_size": 2, "id2label": {"0": "a"}, **sizes}
    steps = {"image_processor_type": "ViTImageProcessor", "size": 4, "image_mean": [0.5] * 3}
    put("configs", "vit", parts(vit, steps))
    timm = {"input_size": [3, 8, 8], "crop_pct": 0.9, "interpolation": "bicubic", "std": [1] * 3}
    resnet = {"architecture": "resnet18", "num_classes": 2, "pretrained_cfg": timm}
    put("configs", "resnet", parts(resnet))

    sizes |= {"pad_token_id": 1, "decoder_start_token_id": 0, "eos_token_id": 2}
    long_rope = {"type": "longrope", "short_factor": [1], "long_factor": [2], "factor": 4}
    yarn = {"rope_type": "yarn", "factor": 2, "original_max_position_embeddings": 8, "mscale": 1}
    both = {
        f"{side}_{key}": 2
        for side in ("encoder", "decoder")
        for key in ("layers", "attention_heads")
    }
    windows = {"layer_types": ["sliding_attention"], "sliding_window": 2, "num_key_value_heads": 1}
    families = {
        "phi3": {"rope_scaling": long_rope, "partial_rotary_factor": 1},
        "qwen3": {"rope_parameters": yarn, "use_sliding_window": True, **windows},
        "gemma3_text": {"rope_parameters": {"full_attention": yarn}, **windows},
        "modernbert": {"architectures": ["ModernBertForTokenClassification"], "num_labels": 3},
        "mpnet": {"architectures": ["MPNetForMaskedLM"]},
        "t5": {"feed_forward_proj": "gated-gelu", "relative_attention_num_buckets": 4},
        "bart": both,
        "whisper": both,
        "dinov2": {"use_swiglu_ffn": True, "mlp_ratio": 1.5},
        "clip": {"text_config": sizes, "vision_config": sizes},
    }
    search = {"num_beams": 2, "early_stopping": "never", "suppress_tokens": [1], "min_length": 2}
    search |= {"no_timestamps_token_id": 2, "lang_to_id": {"<|en|>": 1}, "language": "English"}
    search |= {"task_to_id": {"transcribe": 1, "translate": 2}}
    for name, keys in families.items():
        files = parts({"model_type": name} | sizes | keys, {}, search, WORD_PIECE)
        # The allocation test fails each allocation of each seed in turn, which is slow on these.
        put("configs", name, files, "family")


def adapters():
    weights = {
        "base_model.model.0.0.0.lora_A.weight": torch.ones(1, 2),
        "base_model.model.0.0.0.lora_B.weight": torch.ones(2, 1),
        "base_model.model.1.weight": torch.ones(2, 2),
        "base_model.model.1.bias": torch.ones(2),
    }
    config = {"peft_type": "LORA", "r": 2, "modules_to_save": ["1"], "use_dora": False}
    config |= {"rank_pattern": {"^0.*": 1}, "alpha_pattern": {"0": 0.5}}
    for name, targets in (("pattern", r"(\d\.)+0"), ("list", ["0.0.0"])):
        chosen = {"target_modules": targets, "exclude_modules": "0.0", "layers_to_transform": [0]}
        put("adapter", name, parts(config | chosen, "") + safetensors.torch.save(weights))


def hub():
    def answer(head, body=""):
        return f"{head}\n\n{json.dumps(body)}"

    config = {"type": "file", "path": "1_Pooling/config.json", "size": 2, "oid": "b" * 40}
    index = config | {"path": "model.safetensors.index.json"}
    shard = config | {"path": "a.safetensors", "lfs": {"size": 9, "oid": "c" * 64}}
    answers = (
        answer("307\nLocation: /api/models/org/new"),
        answer("200", {"sha": "a" * 40}),
        answer('200\nLink: <https://hub.invalid:443/t?cursor=1>; rel="next"', [config]),
        answer("200", [index, shard]),
        answer("302\nLocation: //store.invalid/x?signature=1"),
        answer("206\nContent-Range: bytes 1-8/9", {"weight_map": {"w": "a.safetensors"}}),
    )
    put("hub", "shards", parts(*answers))


def gguf():
    def packed(value):
        """Returns the code of a value's type, and its bytes."""
        if isinstance(value, list):
            items = [packed(item) for item in value]
            return 9, struct.pack("<IQ", items[0][0], len(items)) + b"".join(x for _, x in items)
        if isinstance(value, str):
            return 8, struct.pack("<Q", len(value.encode())) + value.encode()
        return (
            (4, struct.pack("<I", value))
            if isinstance(value, int)
            else (6, struct.pack("<f", value))
        )

    def file(keys, tensors):
        """Each tensor is its sizes, its type and the number of its bytes."""
        header, data = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(keys)), b""
        for key, (code, value) in zip(keys, map(packed, keys.values()), strict=True):
            header += packed(key)[1] + struct.pack("<I", code) + value
        for name, (sizes, kind, size) in tensors.items():
            entry = struct.pack(f"<I{len(sizes)}QIQ", len(sizes), *sizes, kind, len(data))
            header += packed(name)[1] + entry
            data += b"\x31" * (size + -size % 32)
        return header + bytes(-len(header) % 32) + data

    put("gguf", "blocks", file({"k": ["a"]}, {"a": ([32], 2, 18), "b": ([256], 19, 50)}))
    sizes = {"embedding_length": 32, "feed_forward_length": 1, "block_count": 1}
    sizes |= {"context_length": 8, "attention.head_count": 1, "attention.key_length": 2}
    sizes |= {"attention.layer_norm_rms_epsilon": 1e-5, "pooling_type": 1}
    keys = {"general.architecture": "llama"} | {f"llama.{key}": x for key, x in sizes.items()}
    weights = {"token_embd": ([32, 4], 2, 72), "output_norm": ([32], 1, 64)}
    layers = dict.fromkeys(("attn_norm", "ffn_norm"), ([32], 1, 64))
    layers |= dict.fromkeys(("attn_q", "attn_k", "attn_v"), ([32, 2], 2, 36))
    layers |= dict.fromkeys(("ffn_gate", "ffn_up"), ([32, 1], 39, 17))
    layers |= {"attn_output": ([2, 32], 1, 128), "ffn_down": ([1, 32], 1, 64)}
    weights |= {f"blk.0.{name}": x for name, x in layers.items()} | {"rope_freqs": ([1], 1, 2)}
    tensors = {f"{name}.weight": x for name, x in weights.items()}
    tokens = {"tokens": ["<s>", "a", "b", "ab"], "token_type": [3, 1, 1, 1], "unknown_token_id": 0}
    for model, own in {
        "gpt2": {"pre": "llama3", "merges": ["a b"], "bos_token_id": 0},
        "llama": {"scores": [0.0, 1.0, 2.0, 3.0]},
        "bert": {"bos_token_id": 0, "seperator_token_id": 0},
    }.items():
        given = {f"tokenizer.ggml.{key}": x for key, x in ({"model": model} | tokens | own).items()}
        put("gguf", model, file(keys | given, tensors), "tokenizer")


ONNX_GRAPHS = {
    "old-forms": """<ir_version: 3, opset_import: ["" : 8]> g (float[1,1,2,2] x) => (y, z) {
        y = Pad<pads=[0,0,1,0,0,0,0,1]>(u)  u = Upsample<scales=[1.0,1.0,2.0,2.0]>(c)
        c = Crop<border=[0,1,0,0]>(x)
        z = Scan<num_scan_inputs=1, body = b (a) => (n) { n = Softmax<axis=0>(a) }>("", x) }""",
    "functions": """<ir_version: 10, opset_import: ["" : 18, "f" : 1]>
        g (float[2] x, float[2] w) => (y) <float[2] w = {1, 2}> { y = f.F<k = 0.5>(x, w) }
        <domain: "f", opset_import: ["" : 18]>
        F <k: float = 1.0> (a, b) => (c) { d = Elu<alpha: float = @k>(a)  c = Mul(d, b) }""",
    "strings": """<ir_version: 10, opset_import: ["" : 21]> g (string[2] x) => (y, z)
        <string[2] s = {"a", "b"}, string[1] t = {"c"}, float8e5m2[2] f = {60, 1}> {
        e = Equal(x, s)  y = Where(e, s, t)  z = Cast<to = 22>(f) }""",
    "tied": """<ir_version: 8, opset_import: ["" : 18]> g (float16[2] x) => (y)
        <float16[2] w = {15360, 0}> { b = Identity(w)  p = Mul(x, w)  y = Add(p, b) }""",
}


def onnx():
    nn = torch.nn
    layers = nn.Conv2d(1, 2, 2), nn.ReLU(), nn.Flatten(), nn.Linear(8, 2), nn.GELU()
    model, x = nn.Sequential(*layers, nn.LayerNorm(2)).eval(), torch.ones(2, 1, 3, 3)
    put(
        "onnx",
        "layers",
        lambda f: torch.onnx.export(model, (x,), f, dynamo=False, opset_version=14),
    )
    for name, text in ONNX_GRAPHS.items():
        graph = parser.parse_model(text).SerializeToString()
        for target in ("onnx", "onnx_copy"):
            put(target, name, graph, kind="sample")


def classical():
    from onnx import TensorProto, helper, numpy_helper

    def model(name, *nodes):
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["rows", 2])
        made = [helper.make_node(*n[:3], domain="ai.onnx.ml", **n[3]) for n in nodes]
        y = map(helper.make_empty_tensor_value_info, nodes[-1][2])
        sets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 5)]
        graph = helper.make_graph(made, "g", [x], list(y))
        put("onnx", name, helper.make_model(graph, opset_imports=sets).SerializeToString())

    def named(prefix, **lists):
        return {f"{prefix}_{key}": values for key, values in lists.items()}

    def stored(values, dtype="float32"):
        return numpy_helper.from_array(np.array(values, dtype))

    labels = {"classlabels_strings": ["a", "b"]}
    tree = named("nodes", treeids=[0] * 3, nodeids=[0, 1, 2], featureids=[1] * 3, values=[1.0] * 3)
    tree |= named("nodes", truenodeids=[1] * 3, falsenodeids=[2] * 3)
    tree |= named("nodes", modes=["BRANCH_LEQ", "LEAF", "LEAF"])
    tree |= named("class", treeids=[0, 0], nodeids=[1, 2], ids=[0, 0], weights=[0.25, 1.0])
    model(
        "tree-classifier",
        ("TreeEnsembleClassifier", "x", "ls", tree | labels),
        ("ZipMap", "s", "y", labels),
    )
    tree = named("nodes", featureids=[0], splits=stored([0]), modes=stored([6], "uint8"))
    tree |= named("nodes", truenodeids=[0], trueleafs=[1], falsenodeids=[1], falseleafs=[1])
    tree |= named("leaf", targetids=[0, 1], weights=stored([1, 2]))
    tree |= {"tree_roots": [0], "n_targets": 2, "membership_values": stored([1, 3, np.nan])}
    model("tree-ensemble", ("TreeEnsemble", "x", "y", tree))
    machine = {"vectors_per_class": [1, 1], "support_vectors": [0.0, 1.0, 1.0, 0.0], "rho": [0.5]}
    machine |= {"coefficients": [1.0, -1.0], "prob_a": [-1.0], "prob_b": [0.0]}
    model(
        "support-vectors",
        ("Scaler", "x", "z", {"offset": [1.0], "scale": [2.0]}),
        ("SVMClassifier", "z", "ls", machine | labels),
        ("LabelEncoder", "l", "k", {"keys_strings": ["a"], "values_int64s": [1]}),
        ("OneHotEncoder", "k", "h", {"cats_int64s": [1, -1]}),
        ("LinearRegressor", "h", "y", {"coefficients": [1.0, 2.0]}),
    )


if __name__ == "__main__":
    torch.manual_seed(0)
    files = (tensors, tables, pictures, sounds, hub, gguf, onnx, classical)
    for write in (*files, tokenizers, unigrams, vocabularies, configs, adapters):
        write()
    sentence_pieces()
    onnx_tasks()
    put("call", "einsum", b"einsum\0\0ij,jk->ik\0\0\x21\0\0\0\0\0\0\x20")
