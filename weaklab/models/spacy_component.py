"""A trained model as a spaCy pipeline component.

spaCy imports this module whenever it makes a pipeline, so everything else is imported late.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup
from spacy.util import filter_spans, minibatch

import weaklab
from weaklab.core.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from weaklab.models.model import Model

_FILE = "model.npz"
_RECORD_FIELDS = {"spans", "tokens"}


class Component:
    """Sets `doc.ents` and `doc.spans[name]` for mentions, or `doc.cats` for texts. For pairs,
    `doc.spans[name]` has the arguments, and its `attrs["relations"]` what joins them.

    A model without a tagger reads the entities that an earlier component has set, if one has.
    """

    def __init__(self, name: str, path: str | None) -> None:
        self.name, self._path = name, path
        self._model: Model | None = None

    @property
    def trained(self) -> Model:
        """Read at first use: a saved pipeline has its own copy, and `path` may be long gone.

        It is not called `model`, since spaCy takes an attribute of that name for one of its own.
        """
        if self._model is None:
            if self._path is None:
                raise InputError(
                    "The weaklab component needs a model. Add it with "
                    'nlp.add_pipe("weaklab", config={"path": ...}).'
                )
            self._model = weaklab.load(Path(self._path))
        return self._model

    @property
    def labels(self) -> tuple[str, ...]:
        """spaCy asks for these while it loads a pipeline, before it has read the model."""
        is_at_hand = self._model or (self._path and Path(self._path).is_file())
        return self.trained.classifier.hierarchy_.names[:-1] if is_at_hand else ()

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            self._annotate(docs)
            yield from docs

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(exist_ok=True)
        self.trained.save(Path(path, _FILE))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._model = weaklab.load(Path(path, _FILE))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        from weaklab.store.state import state_bytes

        return state_bytes(self.trained.to_state())

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, _FILE).write_bytes(data)
            return self.from_disk(folder)

    def _annotate(self, docs: list[Doc]) -> None:
        from weaklab.core.settings import shard_characters
        from weaklab.corpus.checks import check_record
        from weaklab.corpus.readers import in_shards
        from weaklab.corpus.records import documents_frame
        from weaklab.corpus.tokens import build_shard

        pipeline = self.trained.settings.pipeline
        records = (
            check_record(self._record(doc) | {"id": n}, f"Doc {n} of the batch")
            for n, doc in enumerate(docs)
        )
        for part in in_shards(records, shard_characters(pipeline)):
            own = [docs[int(record.id)] for record in part]
            shard = build_shard(documents_frame(part), pipeline)
            candidates, labels = self.trained.label_shard(shard)
            if candidates.task == "texts":
                names = labels.hierarchy.names
                shown = len(names) - (not self.trained.classifier.space_.is_possible[-1])
                for doc, chances in zip(own, labels.marginals.toarray().tolist(), strict=True):
                    doc.cats.update(zip(names[:shown], chances, strict=False))
            elif candidates.task == "pairs":
                table = labels.to_frame(candidates.worded().with_columns(doc=candidates.doc))
                self._set_relations(own, table.filter(table["label"] != "NONE"))
            else:
                table = labels.to_frame(candidates.keys.with_columns(doc=candidates.doc))
                self._set_spans(own, table.filter(table["label"] != "NONE"))

    def _record(self, doc: Doc) -> dict[str, Any]:
        """The model tokenises for itself, as it did in training."""
        named = {name: value for name, value in doc.user_data.items() if isinstance(name, str)}
        fields = {name: named[name] for name in named.keys() - _RECORD_FIELDS} | {"text": doc.text}
        if (
            self.trained.settings.task != "texts"
            and not self.trained.tagger
            and doc.has_annotation("ENT_IOB")
        ):
            entities = [entity for entity in doc.ents if entity.text.strip()]
            fields["spans"] = [
                {"start": e.start_char, "end": e.end_char, "type": e.label_} for e in entities
            ]
        return fields

    def _set_relations(self, docs: list[Doc], table: pl.DataFrame) -> None:
        for doc in docs:
            doc.spans[self.name] = SpanGroup(doc, name=self.name, attrs={"relations": []})
        numbers: dict[tuple[int, ...], int] = {}
        for row in table.iter_rows(named=True):
            doc, relation = docs[row["doc"]], {n: row[n] for n in ("label", "probability")}
            group = doc.spans[self.name]
            for role in ("head", "tail"):
                start, end, kind = (row[f"{role}_{name}"] for name in ("start", "end", "type"))
                relation[role] = numbers.setdefault((row["doc"], start, end), len(group))
                if relation[role] == len(group):
                    group.append(doc.char_span(start, end, kind or "", alignment_mode="expand"))
            group.attrs["relations"].append(relation)

    def _set_spans(self, docs: list[Doc], table: pl.DataFrame) -> None:
        groups = [SpanGroup(doc, name=self.name, attrs={"scores": []}) for doc in docs]
        rows = table.select("doc", "start", "end", "label", "probability").iter_rows()
        for doc, start, end, label, probability in rows:
            if span := docs[doc].char_span(start, end, label, alignment_mode="expand"):
                groups[doc].append(span)
                groups[doc].attrs["scores"].append(probability)
        for doc, group in zip(docs, groups, strict=True):
            doc.spans[self.name] = group
            doc.set_ents(filter_spans(group))


@Language.factory(
    "weaklab", default_config={"path": None}, assigns=["doc.ents", "doc.spans", "doc.cats"]
)
def make_component(nlp: Language, name: str, path: str | None) -> Component:
    return Component(name, path)
