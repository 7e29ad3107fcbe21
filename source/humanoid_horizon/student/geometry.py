"""Exportable tensor geometry. A box is its center, half extents and yaw (7 columns)."""

import torch


def compute_length(vectors: torch.Tensor) -> torch.Tensor:
    """Return the Euclidean norms (..., 1)."""
    return torch.linalg.vector_norm(vectors, dim=-1, keepdim=True)


def clamp_norm(vectors: torch.Tensor, limit: float) -> torch.Tensor:
    """Shorten ``vectors`` to at most ``limit``."""
    return vectors * (limit / compute_length(vectors).clamp(min=limit))


def compute_box_distances(points: torch.Tensor, boxes: torch.Tensor) -> torch.Tensor:
    """Return the signed distances (N, B, P) from ``points`` (N, P, 2) to the footprints of ``boxes`` (N, B, 7)."""
    x, y, _, half_x, half_y, _, yaw = boxes.split(1, dim=2)
    cos, sin, columns = yaw.cos(), yaw.sin(), torch.cat([points, torch.ones_like(points[..., :1])], 2).transpose(1, 2)
    along = (torch.cat([cos, sin, -cos * x - sin * y], dim=2) @ columns).abs() - half_x
    across = (torch.cat([-sin, cos, sin * x - cos * y], dim=2) @ columns).abs() - half_y
    return (along.relu().square() + across.relu().square()).sqrt() + torch.maximum(along, across).clamp(max=0)


def invert_symmetric(matrices: torch.Tensor) -> torch.Tensor:
    """Invert symmetric 3 x 3 matrices by cofactors. ONNX has no inverse."""
    cofactors = torch.linalg.cross(matrices[..., [1, 2, 0], :], matrices[..., [2, 0, 1], :])
    return cofactors / (cofactors[..., :1, :] * matrices[..., :1, :]).sum(-1, keepdim=True).clamp(min=1e-12)


def gather_rows(table: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
    """Return the rows ``indices`` (N, K) of ``table`` (N, R, C), as (N, K, C)."""
    return table.gather(1, indices[..., None].expand(-1, -1, table.shape[2]))


def make_one_hot(indices: torch.Tensor, count: int) -> torch.Tensor:
    """Return float one-hot vectors (..., ``count``) of ``indices`` (..., 1)."""
    return (indices == torch.arange(count, device=indices.device)).float()
