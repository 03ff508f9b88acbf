"""How likely each token of a text is, according to pythia-70m.

It runs on the CPU: a GPU belongs to the model under test, and vLLM leaves no room on one.
"""

from collections.abc import Iterable, Iterator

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
# Attention over a larger tree costs more than the larger products save.
_TREE_SIZE = 256

Tokens = list[tuple[int, float]]
"""The offset at which each token ends, and its log-probability."""


class Pythia:
    def __init__(self, name: str, revision: str) -> None:
        tokenizer, weights = (
            hf_hub_download(name, file, revision=revision)
            for file in ("tokenizer.json", "model.safetensors")
        )
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._network = _network_with(load_file(weights))

    def read(self, texts: Iterable[str]) -> Iterator[tuple[str, Tokens]]:
        """Each distinct text with its tokens, in any order."""
        tree = _PrefixTree()
        for text in sorted(set(texts)):  # so texts with a common prefix are neighbours
            tree.add(text, self._tokenizer.encode(text, add_special_tokens=False))
            if len(tree.tokens) >= _TREE_SIZE:
                yield from self._read_tree(tree)
                tree = _PrefixTree()
        if tree.paths:
            yield from self._read_tree(tree)

    def _read_tree(self, tree: "_PrefixTree") -> Iterator[tuple[str, Tokens]]:
        scores = iter(_log_probabilities(self._network, tree))
        for text, encoding in tree.encodings.items():
            yield text, [(end, next(scores)) for _, end in encoding.offsets]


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
        self.encodings: dict[str, Encoding] = {}
        self._children: dict[tuple[int, int], int] = {}

    def add(self, text: str, encoding: Encoding) -> None:
        """Add a text. Its path lists the node that predicts each token, so the last needs none."""
        path = [0]
        for position, token in enumerate(encoding.ids[:-1], 1):
            if (path[-1], token) not in self._children:
                self._children[path[-1], token] = len(self.tokens)
                self.tokens.append(token)
                self.parents.append(path[-1])
                self.positions.append(position)
            path.append(self._children[path[-1], token])
        self.paths[text], self.encodings[text] = path, encoding

    def attention_mask(self) -> torch.Tensor:
        """A matrix that is true where the row's node may attend to the column's."""
        sees = np.eye(len(self.tokens), dtype=bool)
        for node, parent in enumerate(self.parents):
            sees[node] |= sees[parent]
        return torch.from_numpy(sees)


def _log_probabilities(network: GPTNeoXForCausalLM, tree: _PrefixTree) -> list[float]:
    """The log-probability of each token of the tree's texts, one text after another."""
    head = network.get_output_embeddings().weight
    with torch.inference_mode(), torch.autocast("cpu", enabled=False), torch.device("cpu"):
        states = network.gpt_neox(
            torch.tensor([tree.tokens]),
            attention_mask=tree.attention_mask()[None, None],
            position_ids=torch.tensor([tree.positions]),
            use_cache=False,
        ).last_hidden_state[0]
        nodes = torch.tensor([node for path in tree.paths.values() for node in path])
        targets = torch.tensor(
            [token for encoding in tree.encodings.values() for token in encoding.ids]
        )
        logits = (states[nodes] * head[targets]).sum(-1)
        normalisers = (states @ head[:_SOFTMAX_VOCABULARY].T).logsumexp(-1)[nodes]
        is_common = targets < _SOFTMAX_VOCABULARY
        # A rare token is outside the softmax, so its own logit joins the normaliser.
        scores = logits - normalisers.where(is_common, normalisers.logaddexp(logits))
        return list(scores.tolist())
