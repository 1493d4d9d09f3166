"""Functions that vote on pairs of mentions. A relation runs from the head to the tail."""

import weaklab as wl

# A listed pair votes for its relations, and any other is weak evidence for NONE.
facts = wl.kb_facts("data/facts.tsv", symmetric="spouse")

# A template gives the words around the arguments, and perhaps their types.
born = wl.template("{head:PER} was born in {tail:LOC}", "born_in")
founder = wl.template("{tail:ORG} was founded by {head:PER}", "founded")
capital = wl.template("{head} is the capital of {tail}", "located_in")

# A pattern searches the text between them.
based = wl.regex(
    r"\b(based|headquartered|headquarters) in$", "based_in", order="head_first", head_type="ORG"
)
studied = wl.regex(
    r"^(studied( \w+)? at|attended|graduated from)( the)?$", "studied_at", order="head_first"
)


@wl.labeling_function
def married(pair: wl.Pair) -> str | None:
    are_people = pair.head.type == pair.tail.type == "PER"
    return "spouse" if are_people and {"married", "wife"} & {*pair.between_tokens} else None
