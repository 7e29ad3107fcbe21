"""The network that parses an instruction's token embeddings, and its training."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

from humanoid_horizon.student.categories import Category
from humanoid_horizon.student.language.encoder import SentenceEncoder
from humanoid_horizon.student.language.sentences import RELATIONS, SentenceGenerator
from humanoid_horizon.student.layers import AttentionBlock
from humanoid_horizon.student.optimization import Reporter, train_for_duration


class InstructionParser(nn.Module):
    """Classifies the object, the landmark and the relation. The last class of each means "unknown"."""

    def __init__(self, category_count: int, embedding_size: int, width: int = 128) -> None:
        super().__init__()
        self.projection = nn.Linear(embedding_size, width)
        self.local_context = nn.Conv1d(width, width, 5, padding=2)
        self.blocks = nn.ModuleList(AttentionBlock(width) for _ in range(2))
        self.pooling = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3))
        self.norm = nn.LayerNorm(width)
        self.object_head, self.landmark_head = (nn.Linear(width, category_count + 1) for _ in range(2))
        self.relation_head = nn.Linear(width, len(RELATIONS) + 1)

    def forward(self, embeddings: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return the logits of the object, the landmark and the relation, from zero-padded ``embeddings`` (N, T, E)."""
        is_token = (embeddings.abs().sum(2, keepdim=True) > 0).float()
        key_bias = 1e4 * (is_token - 1)
        tokens = self.projection(embeddings) * is_token
        tokens = tokens + self.local_context(tokens.transpose(1, 2)).transpose(1, 2).relu()
        for block in self.blocks:
            tokens = block(tokens, key_bias[..., 0])
        pooled = self.norm((self.pooling(tokens) + key_bias).softmax(1).transpose(1, 2) @ tokens)
        return self.object_head(pooled[:, 0]), self.landmark_head(pooled[:, 1]), self.relation_head(pooled[:, 2])


def train_parser(
    parser: InstructionParser,
    encoder: SentenceEncoder,
    categories: Sequence[Category],
    duration_s: float,
    sentence_count: int,
    report: Reporter,
) -> None:
    """Train ``parser`` on ``sentence_count`` generated instructions, on the device of ``encoder``."""
    generator = SentenceGenerator(categories, int(torch.randint(2**62, ())))
    sentences = [generator.generate_sentence() for _ in range(sentence_count)]
    embeddings = encoder.embed_tokens([sentence.text for sentence in sentences])
    labels = torch.tensor([sentence[1:] for sentence in sentences], device=embeddings.device)
    batch_size = 512 if embeddings.is_cuda else 64

    def compute_loss() -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
        indices = torch.randint(sentence_count, (batch_size,), device=labels.device)
        batch = embeddings[indices].float()
        is_token = batch.abs().sum(2, keepdim=True) > 0
        # Noise, and tokens blended with those of other sentences, stand in for words that the lexicon lacks.
        blend = torch.rand_like(batch[..., :1]) * 0.7 * (torch.rand_like(batch[..., :1]) < 0.25)
        noise = 0.4 * torch.rand_like(batch[:, :1, :1]) * torch.randn_like(batch)
        logits = parser((batch.lerp(batch.roll((1, 1), (0, 1)), blend) + noise) * is_token)
        pairs = dict(zip(("object", "landmark", "relation"), zip(logits, labels[indices].T, strict=True), strict=True))
        losses = {name: functional.cross_entropy(*pair, label_smoothing=0.01) for name, pair in pairs.items()}
        return torch.stack(list(losses.values())).sum(), losses

    train_for_duration(parser, compute_loss, duration_s, 1e-3, report)
