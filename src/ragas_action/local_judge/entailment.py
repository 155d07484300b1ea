"""The model: does a premise entail a claim, contradict it, or neither?"""

import json
from pathlib import Path

from tokenizers import Tokenizer

from ragas_action.errors import JudgeError
from ragas_action.local_judge.deberta import Deberta
from ragas_action.local_judge.download import model_folder
from ragas_action.local_judge.models import FILES
from ragas_action.local_judge.support import Relation
from ragas_action.text import line, listing


class EntailmentModel:
    def __init__(self, model: str, root: Path) -> None:
        """`model` is a folder, relative to `root`, or a name on Hugging Face."""
        try:
            folder = model_folder(model, root)
            config_file, tokenizer_file, weights = (folder / name for name in FILES)
            config = json.loads(config_file.read_bytes())
            self._labels = {name.lower(): int(place) for place, name in config["id2label"].items()}
            if "entailment" not in self._labels:
                raise ValueError("none of its labels is 'entailment'")
            self._tokenizer = Tokenizer.from_file(str(tokenizer_file)).compile()
            self._network = Deberta(weights, config)
        except Exception as error:  # the libraries share no narrower class
            raise JudgeError(
                f"The local judge cannot load '{model}': {line(str(error), 200)}",
                where="judge.model",
                fix="Check that this machine reaches Hugging Face, or set judge.model to a folder that has "
                f"the {listing(FILES)} of a DeBERTa-v3 entailment model.",
            ) from None
        self._most_tokens: int = config["max_position_embeddings"]

    def relate(self, premise: str, claim: str) -> Relation | None:
        """How the premise bears on the claim. None if the two are longer than the model reads."""
        pair = (premise, claim)
        tokens = self._tokenizer.encode(pair, encode_special_tokens=True, padding=None, truncation=None).ids
        if len(tokens) > self._most_tokens:
            return None
        chances = self._network.probabilities(tokens)
        contradiction = self._labels.get("contradiction")
        return Relation(
            chances[self._labels["entailment"]], 0.0 if contradiction is None else chances[contradiction]
        )
