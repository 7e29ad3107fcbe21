"""The frozen sentence encoder, whose token embeddings are a student's ``instruction`` observation."""

from collections.abc import Sequence

import torch
from torch.nn import functional

from humanoid_horizon.student.downloads import report_download_errors

DEFAULT_SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 48

_BATCH_SIZE = 256


class SentenceEncoder:
    """A transformer encoder, named as on Hugging Face or by its directory."""

    def __init__(self, name: str = DEFAULT_SENTENCE_ENCODER, device: str | torch.device = "cpu") -> None:
        from transformers import AutoModel, AutoTokenizer  # The import takes seconds.

        with report_download_errors(name, "env.sentence_encoder"):
            self.tokenizer, self.model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
        self.model.to(device, torch.float32).eval()

    @torch.no_grad()
    def embed_tokens(self, sentences: Sequence[str]) -> torch.Tensor:
        """Return float16 embeddings (N, ``MAX_TOKENS``, width), padded with zeros. Longer sentences are truncated."""
        device, width = self.model.device, self.model.config.hidden_size
        embeddings = torch.zeros(len(sentences), MAX_TOKENS, width, dtype=torch.float16, device=device)
        for indices in torch.tensor([len(text) for text in sentences]).argsort().split(_BATCH_SIZE):
            texts = [sentences[index] for index in indices.tolist()]
            tokens = self.tokenizer(texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
            states = self.model(**tokens.to(device)).last_hidden_state * tokens["attention_mask"][..., None]
            embeddings[indices] = functional.pad(states, (0, 0, 0, MAX_TOKENS - states.shape[1])).half()
        return embeddings


def pool_tokens(embeddings: torch.Tensor) -> torch.Tensor:
    """Return the unit vectors (N, width) of the sentences: the tokens' mean, as sentence-transformers models pool."""
    return functional.normalize(embeddings.sum(1, dtype=torch.float32), dim=1)
