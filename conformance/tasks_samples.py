"""Texts for the tasks, and small random models that have a real tokenizer."""

from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import hub
import transformers
from families_variants import Variant

TEXTS = [
    "The quick brown fox jumps over the lazy dog.",
    "Ćwierć wieku później, 東京 was still awake 🙂",
    "I loved it!",
    "for (int i = 0; i < n; ++i)   sum += x[i];",
    "What a dreadful, tedious film. Zoë wanted her money back, and so did I.",
    "Angela Merkel met Emmanuel Macron in Paris, before flying on to the United Nations.",
]
PEOPLE = [
    "My name is Wolfgang Amadeus Schmidt, and I work for Siemens in Berlin.",
    "🙂🙂 José Álvarez left São Paulo for Zürich, where Nestlé 👍🏽 hired him.",
    "Nothing is named here.",
    "  Jean-Luc O'Brien (of the U.S. Navy)\tvisited 東京 and New   York.\n",
    TEXTS[-1],
]
STORY = (
    "The lighthouse at Skerryvore was built between 1838 and 1844 by Alan Stevenson, an uncle of "
    "the writer Robert Louis Stevenson. It stands on a reef twelve miles from the island of Tiree, "
    "and at 156 feet it is the tallest in Scotland. The granite came from the Isle of Mull 🪨, and "
    "was shaped by masons in Hynish. A storm swept away the workers' barracks in the first winter, "
    "so the work began again in the spring. The lens was made in Paris by François Soleil. A fire "
    "gutted the tower in 1954, and it was dark for five years. Since 1994 nobody has lived there, "
    "and the light is watched from Edinburgh."
)


def manual(words: int) -> str:
    """Prose from Python's reference manual."""
    return " ".join(topics["types"].split()[:words])


def in_bytes(text: str, offset: int) -> int:
    return len(text[:offset].encode())


def small_model(architecture: str, tokenizer_of: str, folder: Path, **keys: object) -> Path:
    source = hub.download(tokenizer_of, weights=False)
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(source)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    ids = {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
    ids |= {"eos_token_id": tokenizer.eos_token_id, "bos_token_id": tokenizer.bos_token_id}
    tokenizer.save_pretrained(Variant(architecture, ids | keys).write(folder))
    return folder
