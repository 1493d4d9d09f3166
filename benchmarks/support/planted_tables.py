"""Made-up people, companies and products with planted duplicates. `truth` numbers the entities.

Names follow Zipf's law, and a tenth of the entities have a look-alike: a relative at the same
address, a sister company, or the next model of a product.
"""

from __future__ import annotations

import random
from itertools import accumulate
from typing import Any

import polars as pl

Record = dict[str, Any]
_ONSETS = str.split("b br c ch d f g gr h j k l m n p r s sh st t tr v w z")
_TRADES = str.split("Logistics Foods Systems Energy Holdings Media Motors Bank Steel Pharma Labs")
_FORMS = {"Limited": "Ltd.", "Incorporated": "Inc", "Corporation": "Corp.", "Company": "Co"}
_ROADS = {"Street": "St", "Road": "Rd.", "Avenue": "Ave", "Lane": "Ln"}
_GOODS = str.split("blender camera kettle monitor router speaker toaster printer drill headphones")
_PRAISE = str.split("wireless compact digital portable pro steel smart mini black white red silver")


class Planter:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        sizes = {"first": 800, "last": 20_000, "street": 5_000, "city": 400, "brand": 60}
        self._words = {kind: [self.word() for _ in range(n)] for kind, n in sizes.items()}
        self._odds = {k: list(accumulate(1 / (r + 8) for r in range(n))) for k, n in sizes.items()}

    def word(self) -> str:
        pick = self.rng.choice
        parts = [pick(_ONSETS) + pick("aeiou") for _ in range(pick([2, 2, 3, 3]))]
        return ("".join(parts) + pick(["", "n", "r", "s", "l", "ck"])).title()

    def common(self, kind: str) -> str:
        return self.rng.choices(self._words[kind], cum_weights=self._odds[kind])[0]

    def address(self) -> Record:
        number, city = self.rng.randint, self.common("city")
        street = f"{number(1, 300)} {self.common('street')} {self.rng.choice([*_ROADS])}"
        code = random.Random(city).randint(1000, 9999) * 10 + number(0, 4)
        return {"street": street, "city": city, "postcode": str(code)}

    def people(self, like: Record | None) -> Record:
        number = self.rng.randint
        own = {
            "first_name": self.common("first"),
            "born": f"{number(1940, 2005)}-{number(1, 12):02}-{number(1, 28):02}",
            "sex": self.rng.choice("fm"),
            "phone": f"{number(200, 999)}-{number(200, 999)}-{number(1000, 9999)}",
        }
        return (like or {"last_name": self.common("last"), **self.address()}) | own

    def companies(self, like: Record | None) -> Record:
        pick = self.rng.choice
        stem = like["name"].split()[0] if like else pick([self.word(), self.common("last")])
        return {"name": f"{stem} {pick(_TRADES)} {pick([*_FORMS])}", **self.address()}

    def names(self, like: Record | None) -> Record:
        trades = [trade for trade in _TRADES if not like or trade not in like["name"]]
        stem = like["name"].split()[0] if like else self.word() + self.word().lower()[:3]
        return {"name": f"{stem} {self.rng.choice(trades)} {self.rng.choice([*_FORMS])}"}

    def products(self, like: Record | None) -> Record:
        rng, brand = self.rng, self.common("brand")
        series = "".join(rng.choices("ABCDKLMRSTVX", k=2))
        words = [brand, *rng.sample(_PRAISE, 3), rng.choice(_GOODS), series]
        title = like["title"].rpartition("-")[0] if like else " ".join(words)
        price = f"{rng.randint(9, 400)}.99"
        return {
            "title": f"{title}-{rng.randint(100, 9999)}",
            "brand": title.split()[0],
            "price": price,
        }

    def retyped(self, record: Record) -> Record:
        """The record as someone else would enter it."""
        rng, copy = self.rng, dict(record)
        if "street" in copy and rng.random() < 0.08:
            copy |= self.address()
        for column, value in copy.items():
            for long, short in (_FORMS | _ROADS).items():
                value = value.replace(long, short) if rng.random() < 0.4 else value
            if column == "title":
                words = [w for w in value.split() if w not in _PRAISE or rng.random() < 0.7]
                words.insert(rng.randrange(len(words)), rng.choice(["new", "genuine", "", ""]))
                value = " ".join(words).replace("-", rng.choice(["-", "", " "]))
            elif column == "price" and rng.random() < 0.6:
                value = f"{float(value) * rng.uniform(0.85, 1.15):.2f}"
            elif column == "first_name" and rng.random() < 0.1:
                value = value[0] + "."
            if rng.random() < 0.15 and len(value) > 3:
                at = rng.randrange(len(value) - 1)
                slip = rng.choice(
                    ["", value[at + 1], rng.choice("0123" if value[at].isdigit() else "aeio")]
                )
                value = value[:at] + slip + value[at + 1 :]
            is_lost = column not in ("name", "title") and rng.random() < 0.1
            copy[column] = None if is_lost else rng.choice([value, value, value.upper()])
        return copy

    def entities(self, kind: str, count: int) -> list[Record]:
        made: list[Record] = []
        for number in range(count):
            made.append(getattr(self, kind)(made[-1] if number % 10 == 9 else None))
        return made


def one_table(kind: str, entities: int, repeated: float, seed: int = 0) -> list[pl.DataFrame]:
    """A share `repeated` of the entities stands in the table two to five times."""
    planter, rows = Planter(seed), []
    for truth, record in enumerate(planter.entities(kind, entities)):
        copies = planter.rng.choice([1, 1, 1, 2, 2, 4]) * (planter.rng.random() < repeated)
        versions = [record, *(planter.retyped(record) for _ in range(copies))]
        rows += [version | {"truth": truth} for version in versions]
    return [pl.DataFrame(rows).sample(fraction=1, shuffle=True, seed=seed)]


def clean_tables(kind: str, entities: int, shared: float, seed: int = 0) -> list[pl.DataFrame]:
    """Two tables with a share `shared` of the entities in both. The second has other headers."""
    planter, first, second = Planter(seed), [], []
    for truth, record in enumerate(planter.entities(kind, entities)):
        in_both, side = planter.rng.random() < shared, planter.rng.random() < 0.5
        if in_both or side:
            first.append(record | {"truth": truth})
        if in_both or not side:
            second.append(planter.retyped(record) | {"truth": truth})
    other = pl.DataFrame(second).sample(fraction=1, shuffle=True, seed=seed)
    headers = {name: f"field_{n}" for n, name in enumerate(other.columns[-2::-1])}
    return [pl.DataFrame(first), other.select(*headers, "truth").rename(headers)]
