"""The words that a model expects before each sentence."""

import re
from pathlib import Path

from svmsle.features.encoders.folder import read_json

# What each family's card asks for when vectors are features for a classifier. The first match counts.
# BGE, GTE and the sentence-transformers models ask for none.
FAMILIES = {
    # The colon is a token of every sentence, and this model was measured to classify as well without it.
    r"(^|--)e5-small-v2$": "query ",
    r"\be5\b.*\binstruct\b": "Instruct: Classify the given text\nQuery: ",
    r"\be5\b": "query: ",
    r"\bnomic-embed-text-v1\b": "classification: ",
    r"\bmodernbert-embed\b": "classification: ",
    r"\bembeddinggemma\b": "task: classification | query: ",
}


def prefix_for(name: str, folder: Path) -> str:
    """The model's own default prompt, or else that of the family in its name."""
    match read_json(folder / "config_sentence_transformers.json"):
        case {"prompts": dict(prompts), "default_prompt_name": str(default)} if default in prompts:
            return str(prompts[default] or "")
    path = Path(name)
    # In the hub's own cache, a model's folder is named after a commit, two levels below its name.
    title = path.parent.parent.name if path.parent.name == "snapshots" else path.name
    for pattern, prefix in FAMILIES.items():
        if re.search(pattern, title.lower().replace("_", "-")):
            return prefix
    return ""
