"""Looking at what a bootstrapping function learns."""

from __future__ import annotations

from weaklab.apply.plan import Plan
from weaklab.core.errors import InputError, did_you_mean
from weaklab.discover.bootstrap.findings import Findings
from weaklab.discover.bootstrap.function import Bootstrap
from weaklab.stages.learning import learnt_function
from weaklab.stages.trial import Subject
from weaklab.stages.workspace import Workspace


def bootstrapped(workspace: Workspace, subject: Subject) -> Findings:
    workspace.require_documents()
    if isinstance(subject, str):
        plan, name = workspace.plan(), subject
    else:
        plan, name = Plan.of_definitions(workspace.scope(), subject), subject[0].name
    names = [name for name, function in plan.functions.items() if isinstance(function, Bootstrap)]
    if name not in names:
        hint = did_you_mean(name, names, "Pass what wl.bootstrap returns, or its name.")
        raise InputError(f"No bootstrapping function is called {name!r}. {hint}")
    function = learnt_function(workspace, plan, name)
    assert isinstance(function, Bootstrap)
    return Findings(function)
