"""Label text with functions instead of by hand."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from weaklab.core.errors import WeaklabError
    from weaklab.core.labels import NONE, all_of, not_, one_of
    from weaklab.core.votes import Votes
    from weaklab.denoise.label_model import LabelModel
    from weaklab.discover.bootstrap.function import bootstrap
    from weaklab.discover.extraction.function import relation_phrases
    from weaklab.discover.extraction.groups import relation_groups
    from weaklab.discover.model_votes import model_votes
    from weaklab.discover.propagation.function import propagate_types
    from weaklab.discover.triples import triples
    from weaklab.functions.dependency_patterns import dependency_pattern
    from weaklab.functions.facts import kb_facts
    from weaklab.functions.hearst import hearst
    from weaklab.functions.knowledge_base import kb_lookup
    from weaklab.functions.mention import Document, Mention
    from weaklab.functions.pair import Pair
    from weaklab.functions.prompt import prompt
    from weaklab.functions.python import labeling_function
    from weaklab.functions.regex import regex, rules
    from weaklab.functions.similar import similar_to
    from weaklab.functions.snorkel import from_snorkel
    from weaklab.functions.templates import template
    from weaklab.functions.token_patterns import token_pattern
    from weaklab.functions.vote_tables import crowd, vote_table
    from weaklab.graph.resolve import resolve
    from weaklab.knowledge_graph import Graph
    from weaklab.models.model import Model, load
    from weaklab.project import Project

__all__ = [
    "NONE",
    "Document",
    "Graph",
    "LabelModel",
    "Mention",
    "Model",
    "Pair",
    "Project",
    "Votes",
    "WeaklabError",
    "all_of",
    "bootstrap",
    "crowd",
    "dependency_pattern",
    "from_snorkel",
    "hearst",
    "kb_facts",
    "kb_lookup",
    "labeling_function",
    "load",
    "model_votes",
    "not_",
    "one_of",
    "prompt",
    "propagate_types",
    "regex",
    "relation_groups",
    "relation_phrases",
    "resolve",
    "rules",
    "similar_to",
    "template",
    "token_pattern",
    "triples",
    "vote_table",
]

# Each name is imported when it is first used, so that the command line starts fast.
_MODULES = {
    "core.errors": ["WeaklabError"],
    "core.labels": ["NONE", "all_of", "not_", "one_of"],
    "core.votes": ["Votes"],
    "denoise.label_model": ["LabelModel"],
    "discover.bootstrap.function": ["bootstrap"],
    "discover.extraction.function": ["relation_phrases"],
    "discover.extraction.groups": ["relation_groups"],
    "discover.model_votes": ["model_votes"],
    "discover.propagation.function": ["propagate_types"],
    "discover.triples": ["triples"],
    "functions.dependency_patterns": ["dependency_pattern"],
    "functions.facts": ["kb_facts"],
    "functions.hearst": ["hearst"],
    "functions.knowledge_base": ["kb_lookup"],
    "functions.mention": ["Document", "Mention"],
    "functions.pair": ["Pair"],
    "functions.prompt": ["prompt"],
    "functions.python": ["labeling_function"],
    "functions.regex": ["regex", "rules"],
    "functions.similar": ["similar_to"],
    "functions.snorkel": ["from_snorkel"],
    "functions.templates": ["template"],
    "functions.token_patterns": ["token_pattern"],
    "functions.vote_tables": ["crowd", "vote_table"],
    "graph.resolve": ["resolve"],
    "knowledge_graph": ["Graph"],
    "models.model": ["Model", "load"],
    "project": ["Project"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"weaklab.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'weaklab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
