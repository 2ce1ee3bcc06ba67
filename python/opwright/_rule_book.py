"""Every rule, from the core and from Python."""

from __future__ import annotations

import textwrap
from functools import cache

from opwright._core import did_you_mean, driver
from opwright._errors import UnknownNameError
from opwright._rules import PYTHON_NOT_RUN, UNMATCHED_ENTRY, UNREADABLE_FILE, Rule
from opwright.codegen.op_yaml.rules import RULES as OP_YAML_RULES


@cache
def rules_by_topic() -> dict[str, list[Rule]]:
    topics = {topic: [Rule(*row) for row in rows] for topic, rows in driver.rules()}
    topics["Op lists"].insert(0, UNREADABLE_FILE)
    topics["Prototypes"].append(PYTHON_NOT_RUN)
    topics["Models"].append(UNMATCHED_ENTRY)
    topics["Op YAML"] = list(OP_YAML_RULES)
    return {
        topic: [Rule(it.name, it.severity, textwrap.dedent(it.doc).strip()) for it in rules]
        for topic, rules in topics.items()
    }


def rules_by_name() -> dict[str, Rule]:
    return {rule.name: rule for rules in rules_by_topic().values() for rule in rules}


def require_rule(name: str) -> Rule:
    rules = rules_by_name()
    rule = rules.get(str(name).lower().replace("_", "-"))
    if rule is None:
        advice = did_you_mean(str(name), rules) or "`opwright explain` lists them"
        raise UnknownNameError(f"there is no rule `{name}`: {advice}")
    return rule


def summary_of(rule: Rule) -> str:
    """Its first sentence."""
    paragraph = " ".join(rule.doc.split("\n\n")[0].split())
    return paragraph.split(". ")[0].removesuffix(".") + "."
