"""The models behind `perplexity` and `pbleurt`, run in batches."""

import hashlib
import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
import transformers
from tqdm import tqdm

from ctg_tasks.core.errors import CTGError

logger = logging.getLogger(__name__)

Texts = tuple[str, ...]
_PADDING = -100  # the target that cross_entropy ignores


class _Scorer(ABC):
    """A model that gives texts a score. Loading it checks that it suits the metric. It waits in
    main memory, so that the model under test has the GPU while it generates."""

    metric: str
    setting: str
    auto_class: Any
    batch_tokens: int
    test_batch: Sequence[Texts]

    def __init__(self, name: str) -> None:
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
            self.model, loading = self.auto_class.from_pretrained(
                name, dtype=torch.float32, output_loading_info=True
            )
            if missing := sorted(loading["missing_keys"]):
                raise ValueError(f"it has no weights for {missing[0]}, so scores would be random")
            positions = getattr(self.model.config, "max_position_embeddings", None) or 1024
            self.max_length = min(positions, self.tokenizer.model_max_length, 4096)
            self.model.eval()
            self._check_model()
            with torch.inference_mode():
                self._score_batch(self.test_batch, "cpu")
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise CTGError(
                f'{self.metric} needs the model "{name}", which cannot be used: {cause}\n'
                f"Fetch it ahead of time with `ctg setup --neural`, name another model or a folder "
                f"in the setting {self.setting}, or run ordered_commongen, which needs none."
            ) from None
        self.identity = self._identity(name)

    def _identity(self, name: str) -> str:
        """The name and a digest of a sample of the weights, which may change under one name."""
        digest = hashlib.sha256()
        for weights in self.model.parameters():
            digest.update(weights.detach().flatten()[:256].numpy().tobytes())
        shown = Path(name).resolve().name if Path(name).is_dir() else name
        return f"{shown}@{digest.hexdigest()[:8]}"

    def score(self, inputs: Iterable[Texts]) -> dict[Texts, float]:
        distinct = sorted(set(inputs), key=lambda texts: (-sum(map(len, texts)), texts))
        scores: dict[Texts, float] = {}
        with tqdm(total=len(distinct), desc=self.metric) as progress:
            if torch.cuda.is_available():
                try:
                    self._run(distinct, scores, "cuda", progress)
                except RuntimeError as error:  # it is full, or an engine holds it alone
                    logger.warning("%s goes on with the CPU, after: %.100s", self.metric, error)
                finally:
                    self.model.to("cpu")
                    torch.cuda.empty_cache()
            self._run([texts for texts in distinct if texts not in scores], scores, "cpu", progress)
        return scores

    def _run(
        self, inputs: list[Texts], scores: dict[Texts, float], device: str, progress: "tqdm[Any]"
    ) -> None:
        self.model.to(device)
        for batch in self._batches(inputs):
            with torch.inference_mode():
                scores.update(zip(batch, self._score_batch(batch, device), strict=True))
            progress.update(len(batch))

    def _batches(self, longest_first: list[Texts]) -> Iterator[list[Texts]]:
        start = 0
        while start < len(longest_first):
            # About three bytes make a token, in any script.
            tokens = sum(len(text.encode()) for text in longest_first[start]) // 3 + 4
            size = max(1, self.batch_tokens // min(tokens, self.max_length))
            yield longest_first[start : start + size]
            start += size

    @abstractmethod
    def _check_model(self) -> None: ...

    @abstractmethod
    def _score_batch(self, batch: Sequence[Texts], device: str) -> list[float]: ...


class LanguageModel(_Scorer):
    metric, setting = "perplexity", "ctg_perplexity_model"
    auto_class = transformers.AutoModelForCausalLM
    batch_tokens = 1024  # each token has a row of logits as long as the vocabulary
    test_batch = (("A test.",),)

    def _check_model(self) -> None:
        start = self.tokenizer.bos_token_id
        self._start = self.tokenizer.eos_token_id if start is None else start
        if self._start is None:
            raise ValueError("it has no start token, so it is not a causal language model")

    def _score_batch(self, batch: Sequence[Texts], device: str) -> list[float]:
        encoded = self.tokenizer(
            [text for (text,) in batch],
            add_special_tokens=False,
            truncation=True,
            max_length=self.max_length - 1,
        )["input_ids"]
        # The start token lets the first word be scored too.
        rows = [torch.tensor([self._start, *tokens]) for tokens in encoded]
        padded = torch.nn.utils.rnn.pad_sequence(rows, True, _PADDING).to(device)
        mask = padded >= 0
        logits = self.model(input_ids=padded.clamp(min=0), attention_mask=mask.long()).logits
        targets = padded.roll(-1, dims=1)
        targets[:, -1] = _PADDING
        losses = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), targets.flatten(), reduction="none"
        ).view_as(targets)
        mean_loss = losses.double().sum(dim=1) / (targets >= 0).sum(dim=1)
        return list(mean_loss.exp().tolist())


class PairScorer(_Scorer):
    metric, setting = "pbleurt", "ctg_bleurt_model"
    auto_class = transformers.AutoModelForSequenceClassification
    batch_tokens = 4096
    test_batch = (("A test.", "Another."), ("A", "B"))

    def _check_model(self) -> None:
        if (outputs := self.model.config.num_labels) != 1:
            raise ValueError(f"it is a classifier with {outputs} outputs, and BLEURT has one")

    def _score_batch(self, batch: Sequence[Texts], device: str) -> list[float]:
        references, candidates = map(list, zip(*batch, strict=True))
        encoded = self.tokenizer(
            references,
            candidates,
            padding=True,
            truncation=True,
            max_length=self.max_length,
            return_tensors="pt",
        )
        return list(self.model(**encoded.to(device)).logits[:, 0].tolist())


load_language_model = lru_cache(maxsize=1)(LanguageModel)
load_pair_scorer = lru_cache(maxsize=1)(PairScorer)
