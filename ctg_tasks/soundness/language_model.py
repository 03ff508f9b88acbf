"""How likely each token of a text is, according to pythia-70m."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Encoding, Tokenizer
from transformers import GPTNeoXConfig, GPTNeoXForCausalLM

_SIZES = {
    "vocab_size": 50304,
    "hidden_size": 512,
    "intermediate_size": 2048,
    "num_hidden_layers": 6,
    "num_attention_heads": 8,
}
_NEW_LINE_TOKEN = 187
# The commonest tokens come first. A softmax over these alone halves the work.
_SOFTMAX_VOCABULARY = 8192
# Attention over a larger tree costs more on a CPU than the larger products save.
_TREE_SIZE, _TREE_SIZE_ON_A_GPU = 256, 1024
_MIN_TEXTS_FOR_A_GPU = 64
_GPU_BYTES_NEEDED = 2**31

Tokens = list[tuple[int, float]]
"""The offset at which each token ends, and its log-probability."""


class Pythia:
    """The language model that scores each token of a text."""

    def __init__(self, name: str, revision: str) -> None:
        tokenizer, weights = (
            hf_hub_download(name, file, revision=revision)
            for file in ("tokenizer.json", "model.safetensors")
        )
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._network = _network_with(load_file(weights))

    def read(self, texts: Sequence[str]) -> Iterator[tuple[str, Tokens]]:
        """Each text with its tokens, in any order. A few texts are always read on the CPU."""
        unread = {text: self._tokenizer.encode(text, add_special_tokens=False) for text in texts}
        if len(texts) >= _MIN_TEXTS_FOR_A_GPU:
            with suppress(RuntimeError):  # after any CUDA error, the CPU reads the rest
                yield from self._read_on_a_gpu(unread)
        yield from _read(self._network, unread, _TREE_SIZE)

    def _read_on_a_gpu(self, unread: dict[str, Encoding]) -> Iterator[tuple[str, Tokens]]:
        """Read on a copy of the network, if this process uses a GPU that has room for it."""
        # A GPU that this process has not opened may belong to an engine such as vLLM.
        if torch.cuda.is_initialized() and torch.cuda.mem_get_info()[0] > _GPU_BYTES_NEEDED:
            # In double precision, a trainer's choice of TF32 has no effect.
            network = torch.nn.Module.to(deepcopy(self._network), "cuda", torch.float64)
            yield from _read(network, unread, _TREE_SIZE_ON_A_GPU)


def _network_with(weights: dict[str, torch.Tensor]) -> GPTNeoXForCausalLM:
    """Build the network and give it these weights.

    Under a trainer's ZeRO-3 or FSDP, `from_pretrained` would give each process only a shard.
    """
    config = GPTNeoXConfig.from_dict(_SIZES | {"tie_word_embeddings": False})
    with torch.device("meta"):  # draws no random weights, so a trainer's generator is left alone
        network = GPTNeoXForCausalLM(config)
    body = network.gpt_neox
    body_weights = {name: weights[f"gpt_neox.{name}"].float() for name in body.state_dict()}
    body.load_state_dict(body_weights, assign=True)
    head = {"weight": weights["embed_out.weight"].float()}
    network.get_output_embeddings().load_state_dict(head, assign=True)
    with torch.device("cpu"):  # its frequencies are not among the saved weights
        body.rotary_emb = type(body.rotary_emb)(config)
    network.eval()
    return network


class _PrefixTree:
    """Several texts as one sequence, in which a shared prefix stands once and nothing is padded.

    A node is a token, and attends only to its ancestors. The root is a line break.
    """

    def __init__(self) -> None:
        self.tokens, self.parents, self.positions = [_NEW_LINE_TOKEN], [0], [0]
        self.paths: dict[str, list[int]] = {}
        self._children: dict[tuple[int, int], int] = {}

    def add(self, text: str, tokens: Sequence[int]) -> None:
        """Add a text. Its path lists the node that predicts each token, so the last needs none."""
        path = [0]
        for position, token in enumerate(tokens[:-1], 1):
            if (path[-1], token) not in self._children:
                self._children[path[-1], token] = len(self.tokens)
                self.tokens.append(token)
                self.parents.append(path[-1])
                self.positions.append(position)
            path.append(self._children[path[-1], token])
        self.paths[text] = path

    def attention_mask(self) -> torch.Tensor:
        """A matrix that is true where the row's node may attend to the column's."""
        sees = np.eye(len(self.tokens), dtype=bool)
        for node, parent in enumerate(self.parents):
            sees[node] |= sees[parent]
        return torch.from_numpy(sees)


def _trees(encodings: dict[str, Encoding], size: int) -> Iterable[_PrefixTree]:
    """Pack the texts into trees of about `size` nodes, each of which takes one forward pass."""
    trees: list[_PrefixTree] = []
    for text in sorted(encodings):  # so texts with a common prefix are neighbours
        if not trees or len(trees[-1].tokens) >= size:
            trees.append(_PrefixTree())
        trees[-1].add(text, encodings[text].ids)
    return trees


def _read(
    network: GPTNeoXForCausalLM, unread: dict[str, Encoding], tree_size: int
) -> Iterator[tuple[str, Tokens]]:
    """Score each text, and remove it from `unread`, so that a failed device loses no work."""
    for tree in _trees(unread, tree_size):
        tokens = [token for text in tree.paths for token in unread[text].ids]
        scores = iter(_log_probabilities(network, tree, tokens))
        for text in tree.paths:
            yield text, [(end, next(scores)) for _, end in unread.pop(text).offsets]


def _log_probabilities(
    network: GPTNeoXForCausalLM, tree: _PrefixTree, tokens: list[int]
) -> list[float]:
    """The log-probability of each of `tokens`, which are those of the tree's texts in order."""
    head = network.get_output_embeddings().weight
    device = head.device
    with torch.inference_mode(), torch.autocast(device.type, enabled=False), device:
        states = network.gpt_neox(
            torch.tensor([tree.tokens]),
            attention_mask=tree.attention_mask().to(device)[None, None],
            position_ids=torch.tensor([tree.positions]),
            use_cache=False,
        ).last_hidden_state[0]
        nodes = torch.tensor([node for path in tree.paths.values() for node in path])
        targets = torch.tensor(tokens)
        logits = (states[nodes] * head[targets]).sum(-1)
        normalisers = (states @ head[:_SOFTMAX_VOCABULARY].T).logsumexp(-1)[nodes]
        is_common = targets < _SOFTMAX_VOCABULARY
        # A rare token is outside the softmax, so its own logit joins the normaliser.
        scores = logits - normalisers.where(is_common, normalisers.logaddexp(logits))
        return list(scores.tolist())
