"""The types that a project's mentions have, against which rules and facts are checked."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

from weaklab.core.errors import StoreError
from weaklab.core.labels import NONE
from weaklab.core.settings import Settings
from weaklab.store.manifest import Manifest

if TYPE_CHECKING:
    from weaklab.stages.stored import StoredShard

_KEY = "mention types"


def record_mention_types(stored: StoredShard) -> None:
    """Those of a shard's own spans and entities, and those that its pipeline can give."""
    from weaklab.corpus.pipelines import load_pipeline

    if stored.settings.task != "pairs":
        return
    shard = stored.shard
    kinds = {*shard.nested("spans")["type"].unique().drop_nulls()}
    kinds |= {tag[2:] for tag in shard.nested("tokens")["entity"].unique().drop_nulls()} - {""}
    labels = load_pipeline(shard.pipeline).pipe_labels
    kinds |= {label for name in ("ner", "entity_ruler") for label in labels.get(name, ())}
    stored.entry.keys[_KEY] = json.dumps(sorted(kinds))


def mention_types(settings: Settings, manifest: Manifest, folder: Path) -> frozenset[str] | None:
    """None where they cannot be known yet."""
    recorded = {entry.keys.get(_KEY) for entry in manifest.shards}
    if not recorded or None in recorded:
        return None
    kinds = [kind for text in recorded for kind in json.loads(str(text))]
    try:
        kinds += [k for path in settings.finder_models(folder).values() for k in _labels(path)]
    except (StoreError, KeyError):
        return None  # loading that finder says what is wrong with it
    return frozenset([*kinds, *["DATE"] * ("dates" in settings.finders)])


def _labels(model: Path) -> list[str]:
    """Read without the classes of a model, which are slow to import."""
    from weaklab.store.state import load_state

    return [label for label in load_state(model)["classifier"]["labels"] if label != NONE]
