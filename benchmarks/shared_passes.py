"""Let many decoder settings share their encoder passes. For scores only, never for timing."""

import torch


def remember_encodings(model: torch.nn.Module) -> None:
    """Decoders send unpadded rows, whose encodings don't depend on their batch."""
    encode, known = model.encode, {}

    def remembered(input_ids: torch.Tensor) -> torch.Tensor:
        rows = list(map(tuple, input_ids.tolist()))
        if new := [row for row in dict.fromkeys(rows) if row not in known]:
            known.update(zip(new, encode(input_ids.new_tensor(new)), strict=True))
        return torch.stack([known[row] for row in rows])

    model.encode = remembered
