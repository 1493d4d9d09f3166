"""Hugging Face datasets, in memory and on disk, and Parquet. The `datasets` package is not needed.

Their Arrow schemas hold the names of class labels, so that numbers can be turned back into them.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from weaklab.corpus.columns import ID_ALIASES, match_columns
from weaklab.corpus.decoding import parsed_as
from weaklab.corpus.formats.fields import Raw
from weaklab.corpus.locations import files_at

_ROWS_A_BATCH = 10_000
_HUB_FILE = re.compile(r"(\w+?)(-\d{5}-of-\d{5}.*)?\.parquet")

# Reads one part of a dataset, under the name that errors give it.
_Part = tuple[str, Callable[[], Iterator[pl.DataFrame]]]


def arrow_records(path: Path, name: str) -> Iterator[Raw]:
    """The rows of one Parquet or Arrow file."""
    origin = str(path)
    for number, fields in enumerate(_rows(_file_batches(path)), 1):
        yield f"{origin}, row {number}", f"{name}:{number}", fields


def is_dataset(source: object) -> bool:
    members = list(source.values())[:1] if isinstance(source, Mapping) else [source]
    return any(hasattr(member, "with_format") and hasattr(member, "features") for member in members)


def dataset_records(source: Any) -> Iterator[Raw]:
    """A `Dataset`, an `IterableDataset`, or a dictionary of them by split."""
    splits = source if isinstance(source, Mapping) else {"": source}
    parts = {
        str(split): [(f"The dataset {split}".strip(), partial(_dataset_batches, dataset))]
        for split, dataset in splits.items()
    }
    return _split_records(parts, None)


def saved_splits(folder: Path) -> dict[str, list[Path]]:
    """The files of each split, if a folder is from `save_to_disk` or laid out as on the hub."""
    splits: dict[str, list[Path]] = {}
    if (folder / "dataset_dict.json").is_file() or (folder / "dataset_info.json").is_file():
        for file in files_at(folder, [".arrow"]):
            if not file.name.startswith("cache-"):
                splits.setdefault("" if file.parent == folder else file.parent.name, []).append(
                    file
                )
    for file in sorted([*folder.glob("*.parquet"), *folder.glob("data/*.parquet")]):
        match = _HUB_FILE.fullmatch(file.name)
        if not match or match[1] not in ("train", "validation", "dev", "test"):
            return {}
        splits.setdefault(match[1], []).append(file)
    return splits


def saved_records(splits: dict[str, list[Path]], name: str) -> Iterator[Raw]:
    parts: dict[str, list[_Part]] = {
        split: [(str(file), partial(_file_batches, file)) for file in files]
        for split, files in splits.items()
    }
    return _split_records(parts, name)


def _split_records(splits: Mapping[str, Any], name: str | None) -> Iterator[Raw]:
    """Ids that start anew in each split get its name in front."""
    are_shared = len(splits) > 1 and _share_ids(splits)
    for split, parts in splits.items():
        count = 0
        for origin, batches in parts:
            frames = (_in_split(frame, split, are_shared) for frame in batches())
            for number, fields in enumerate(_rows(frames), 1):
                count += 1
                yield f"{origin}, row {number}", name and f"{split or name}:{count}", fields


def _id_column(frame: pl.DataFrame) -> str | None:
    return match_columns(frame.columns, {"id": ID_ALIASES}).get("id")


def _share_ids(splits: Mapping[str, Any]) -> bool:
    ids = [
        frame.select(id=pl.col(column).cast(pl.String), split=pl.lit(split))
        for split, parts in splits.items()
        for _, batches in parts
        for frame in batches()
        if (column := _id_column(frame))
    ]
    return bool(ids) and pl.concat(ids).unique()["id"].is_duplicated().any()


def _in_split(frame: pl.DataFrame, split: str, are_ids_shared: bool) -> pl.DataFrame:
    if are_ids_shared and (column := _id_column(frame)):
        frame = frame.with_columns(pl.format("{}-{}", pl.lit(split), column).alias(column))
    is_known = not split or "split" in frame.columns
    return frame if is_known else frame.with_columns(split=pl.lit(split))


def _rows(frames: Iterator[pl.DataFrame]) -> Iterator[dict[str, Any]]:
    return chain.from_iterable(frame.iter_rows(named=True) for frame in frames)


def _dataset_batches(dataset: Any) -> Iterator[pl.DataFrame]:
    features = dataset.features.to_dict() if dataset.features else {}
    for table in dataset.with_format("arrow").iter(_ROWS_A_BATCH):
        yield _with_label_names(pl.DataFrame(table), features)


def _file_batches(path: Path) -> Iterator[pl.DataFrame]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    is_arrow = path.suffix.lower() == ".arrow"
    with (
        parsed_as(path, "an Arrow stream" if is_arrow else "Parquet"),
        pa.ipc.open_stream(path) if is_arrow else pq.ParquetFile(path) as file,
    ):
        metadata = (file.schema if is_arrow else file.schema_arrow).metadata or {}
        about = json.loads(metadata.get(b"huggingface", "{}")).get("info", {})
        for batch in file if is_arrow else file.iter_batches(_ROWS_A_BATCH):
            batch.validate(full=True)  # polars trusts its offsets
            yield _with_label_names(pl.DataFrame(batch), about.get("features", {}))


def _with_label_names(frame: pl.DataFrame, features: dict[str, Any]) -> pl.DataFrame:
    """A number without a name, such as -1 or -100, stands for "unknown"."""
    for column, feature in features.items():
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if (
            column in frame.columns
            and isinstance(feature, dict)
            and feature.get("_type") == "ClassLabel"
        ):
            is_list = frame[column].dtype.is_nested()
            named = (pl.element() if is_list else pl.col(column)).replace_strict(
                dict(enumerate(feature["names"])), default=None, return_dtype=pl.String
            )
            frame = frame.with_columns(pl.col(column).list.eval(named) if is_list else named)
    return frame
